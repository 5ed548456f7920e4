/* A package and its own claims, as its metadata spells them. Anything unstated is NULL or empty. */
#pragma once

#include "model/requirement.h"
#include "model/run.h"
#include "model/source_step.h"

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
	CLAIM_OTHER_BUILD, /* that its makers offer of the same release: "12.6 x86_64 50 60 70" */
	/* The rest are what its Python source shows. Paths are as below site-packages. */
	CLAIM_MODULE, /* that its users import: "cupy", "nvidia.dali" */
	CLAIM_ALWAYS_LOADS, /* a binary without which that import fails */
	CLAIM_GUARDS, /* a binary that it tries to load, and goes on without */
	CLAIM_ALWAYS_IMPORTS, /* another package's module, without which that import fails */
	CLAIM_RUNS, /* a program that it builds its kernels with: "nvcc" */
	CLAIM_REPORTED_ERROR, /* CUDA's, in the bug report that names the package */
	CLAIM_KIND_COUNT
};

struct claim {
	enum claim_kind kind;
	const char *text;
	const struct requirement *requirement; /* as it is parsed; an empty one for what requires or
						  constrains nothing */
};

/* A file as an installer's record lists it. */
struct listed_file {
	const char *path;
	uint64_t size; /* 0 if the record does not tell */
	const char *digest; /* "sha256=BASE64"; may be NULL */
};

struct package {
	/* An archive's, whose files' paths are this and then '!'; or the installed package's
	 * record. */
	const char *path;
	bool is_installed, is_from_report;
	bool is_unread; /* it is only a pin, of which there is no record */
	/* These three tell what it is known by, if not by its own files. */
	bool is_compact; /* a record that has only the symbols which tell the releases of its
			    catalog apart */
	bool is_declared; /* its makers' word */
	bool stands_for_any_release; /* the record of another release, which had nothing to do with
					CUDA */
	unsigned argument; /* as a file has it */
	uint64_t size; /* of an archive, as it is uploaded; 0 if that is not known */
	enum package_format format;
	const char *name;
	const char *version;
	const char *build; /* conda's build string */
	VEC(struct claim) claims;
	name_list named_libraries; /* in its Python source, as library_word() has them */
	/* The rest are of an installed package. */
	VEC(struct listed_file) files; /* those that could be binaries */
	const char *installer; /* "pip", "uv", "conda" */
	const char *source_folder; /* of an editable install */
	struct project project;
	const struct run *run; /* NULL unless --run has tried it */
	struct arena arena;
};

typedef VEC(struct package *) package_list;

extern const char *const package_format_names[PACKAGE_FORMAT_COUNT];
extern const char *const claim_kind_names[CLAIM_KIND_COUNT];

struct package *package_new(const char *path);
/* The same package under another path. */
struct package *package_copy(const struct package *package, const char *path);
void package_free(struct package *package);
DEFINE_AUTO(package_free)

/* NULL is no claim. */
void package_add_claim(struct package *package, enum claim_kind kind, const char *text);
bool package_has_claim(const struct package *package, enum claim_kind kind);
/* What its source shows of one of its binaries. @package may be NULL. */
enum certainty package_certainty_of(const struct package *package, const char *path);
void package_set_project(struct package *package, struct project project);
void package_add_file(struct package *package, struct listed_file file);
/* conda and dpkg install a Python package with a record of pip's kind, which can be out of date. */
bool package_is_only_a_shadow(const struct package *package);

/* "torch==2.5.1", or conda's "pytorch=2.5.1". */
const char *specification_of_release(const struct package *package, struct arena *arena);
