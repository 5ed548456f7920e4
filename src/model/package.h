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
	const char *path; /* its files' paths are this, then '!' */
	enum package_format format;
	const char *name;
	const char *version;
	VEC(struct claim) claims;
	struct arena arena;
};

extern const char *const package_format_names[PACKAGE_FORMAT_COUNT];
extern const char *const claim_kind_names[CLAIM_KIND_COUNT];

struct package *package_new(const char *path);
void package_free(struct package *package);
DEFINE_AUTO(package_free)

/* NULL is no claim. */
void package_add_claim(struct package *package, enum claim_kind kind, const char *text);
bool package_holds(const struct package *package, const char *path);
