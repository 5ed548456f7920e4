/* What a machine has outside the files that were given, as far as the loader looks at it. */
#pragma once

#include "model/marker.h"

enum system_kind {
	SYSTEM_UNKNOWN, /* it may have anything */
	SYSTEM_NONE, /* it has the driver, and any library that is not NVIDIA's */
	SYSTEM_ROOT, /* it has what its folders hold */
	SYSTEM_KIND_COUNT
};

/* A folder whose path, through links, means another than its letters say. */
struct folder_link {
	const char *path, *target;
};

struct system {
	enum system_kind kind;
	bool is_stated; /* by the user, and not taken for granted because it is this machine's */
	bool is_live; /* its folders are on this machine's disk, and not those of a saved report */
	bool is_one_installation; /* of a saved report: its paths were judged together */
	const char *root; /* what its absolute paths follow: "" for "/" */
	name_list
		folders; /* of its ld.so.cache or ld.so.conf, and the default ones; below `root` */
	name_list library_path; /* the folders of LD_LIBRARY_PATH */
	name_list preloads; /* the libraries of LD_PRELOAD */
	const char *cuda_path; /* the toolkit that CUDA_PATH or CUDA_HOME names; or NULL */
	bool lacks_nvcc; /* it was looked for, and is not there */
	struct platform
		stated_platform; /* by a list of pins; its `machine` is NULL for any other */
	VEC(struct folder_link) folder_links;
	unsigned space; /* of the files that it goes with; see place_space() */
	struct arena arena;
};

extern const char *const system_kind_names[SYSTEM_KIND_COUNT];

struct system *system_new(void);
/* @variable may be NULL. */
void system_set_library_path(struct system *system, const char *variable);
void system_set_preloads(struct system *system, const char *variable);
/* Whether ld.so searches it last, whatever its cache lists. */
bool system_folder_is_default(const char *folder);
/* Adds the folders that ld.so searches last, on the common distributions. */
void system_add_default_folders(struct system *system);
void system_free(struct system *system);
