/* What a binary asks of the dynamic loader, and what it offers to others. */
#pragma once

#include "base/index.h"
#include "base/text.h"
#include "cuda/library.h"

/* The kinds of fact that releases have added to a report. A file from an older one lacks some. */
enum facts {
	FACTS_LINKS = 1, /* needs, search paths, and the symbols of NVIDIA's libraries and torch */
	FACTS_LOADER = 2, /* symbol versions, and what packages open as they run */
	FACTS_IMPORTS = 4, /* what packages' source imports, and symbols without versions */
	FACTS_ALL = 7
};

/* Only strong imports, and only those that a rule checks. */
struct import {
	const char *symbol;
	const char
		*library; /* the need that should supply it; NULL for one of a family (family.h) */
	const char *version; /* may be NULL */
	bool is_data; /* so it is bound at once, even where functions wait for their call */
};

struct version_need {
	const char *library, *version;
};

/* The vectors are frozen into the file's arena. */
struct links {
	unsigned facts;
	bool is_python_module; /* it exports PyInit_* */
	bool is_program;
	bool binds_lazily;
	bool needs_executable_stack;
	bool is_stub; /* one of the toolkit's, for linking: it has every name, and does nothing */
	bool imports_dlopen;
	bool exports_known;
	bool has_every_export; /* and not only those of a family */
	bool opens_driver;
	bool opens_math_libraries; /* cuFFT, cuSOLVER and cuSPARSE, and does not use the GPU without
				      them */
	/* In a compact record, `exports` lists what the library lacks of all that the catalog
	 * imports from its like. */
	bool exports_are_absent;
	const char *soname, *rpath, *runpath;
	name_list needs;
	name_list opens; /* NVIDIA's libraries that it opens as it runs; a name without a major
			    leaves that open */
	VEC(struct version_need) version_needs;
	name_list versions; /* that it defines */
	VEC(struct import) imports;
	name_list plain_imports; /* of a file that uses CUDA: those that name no library, and are of
				    no family */
	/* Sorted keys, and not the names: libtorch alone exports ten megabytes of them. */
	VEC(uint64_t) exports;
};

/* What a forward-compatible libcuda (cuda-compat) says of itself in an ELF note. */
struct compat_note {
	unsigned cuda; /* 0 if it does not say */
	VEC(unsigned) branches; /* of the host drivers that it runs on */
};

bool compat_note_exists(const struct compat_note *note);

/* Records store these keys, so the function may never change. An export has a key for its name,
 * unless only its version reaches it. In a library that defines versions it has one for its name
 * and version too, which for an unversioned export is "".
 */
uint64_t export_key(const void *name, size_t size);
uint64_t export_key_with_version(uint64_t key, const char *version);

#define MATH_LIBRARY_COUNT 3
extern const char *const math_libraries[MATH_LIBRARY_COUNT];

/* Whether the file is of no use on a GPU without this library, if it opens it as it runs. */
bool links_cannot_spare(const struct links *links, const struct nvidia_library *library);
bool links_export(const struct links *links, const char *symbol);
/* Whether the loader would bind @import to one of these exports. */
bool links_define(const struct links *links, const struct import *import);
bool links_import(const struct links *links, const char *symbol);
/* Sorts the keys, and moves them into @arena. */
void links_freeze_exports(struct links *links, struct arena *arena);
