/* What a binary asks of the dynamic loader, and what it offers to others. */
#pragma once

#include "base/index.h"
#include "base/text.h"

/* Only strong imports, and only those that a rule checks. */
struct import {
	const char *symbol;
	const char *library; /* the need that should supply it; NULL for one of torch's */
};

/* The vectors are frozen into the file's arena. */
struct links {
	bool known; /* false for a file from a report that is older than these facts */
	bool is_python_module; /* it exports PyInit_* */
	bool exports_known;
	const char *soname, *rpath, *runpath;
	name_list needs;
	VEC(struct import) imports;
	/* Sorted hashes of the names: libtorch alone exports ten megabytes of them. */
	VEC(uint64_t) exports;
};

/* What a forward-compatible libcuda (cuda-compat) says of itself in an ELF note. */
struct compat_note {
	unsigned cuda; /* 0 if the file has no such note */
	VEC(unsigned) branches; /* of the host drivers that it runs on */
};

bool links_export(const struct links *links, const char *symbol);
/* Sorts the hashes, and moves them into @arena. */
void links_freeze_exports(struct links *links, struct arena *arena);
