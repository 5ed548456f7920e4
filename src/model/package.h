/* A package and its own claims, as its metadata spells them. Anything unstated is NULL or empty. */
#pragma once

#include "base/memory.h"

enum package_format {
	PACKAGE_ARCHIVE,
	PACKAGE_WHEEL,
	PACKAGE_CONDA,
	PACKAGE_DEB,
	PACKAGE_FORMAT_COUNT
};

enum claim_kind {
	CLAIM_TAG, /* a wheel's: "cp312-cp312-manylinux_2_28_x86_64" */
	CLAIM_REQUIRES, /* Requires-Dist, conda's depends, Debian's Depends */
	CLAIM_CONSTRAINS,
	CLAIM_CLASSIFIER, /* only those about CUDA */
	CLAIM_VARIANT, /* "sm_arch 90_real", "cuda_compiler_version 12.9" */
	CLAIM_KIND_COUNT
};

struct claim {
	enum claim_kind kind;
	const char *text;
};

struct package {
	/* An archive's, whose files' paths are this and then '!'; or the installed package's
	 * record. */
	const char *path;
	bool is_installed, is_from_report;
	unsigned argument, environment; /* as a file has them */
	uint64_t size; /* of an archive, as it is uploaded; 0 if that is not known */
	name_list files; /* of an installed package, those that could be binaries */
	enum package_format format;
	const char *name;
	const char *version;
	VEC(struct claim) claims;
	struct arena arena;
};

extern const char *const package_format_names[PACKAGE_FORMAT_COUNT];
extern const char *const claim_kind_names[CLAIM_KIND_COUNT];

struct package *package_new(const char *path);
/* The same package under another path, without its files. */
struct package *package_copy(const struct package *package, const char *path);
void package_free(struct package *package);
DEFINE_AUTO(package_free)

/* NULL is no claim. */
void package_add_claim(struct package *package, enum claim_kind kind, const char *text);
/* Letter case does not matter in a name, nor which of "-", "_" and "." it has (PEP 503). */
bool package_names_equal(const char *a, const char *b);
