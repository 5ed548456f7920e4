/* What would end a failure, as plain data. */
#pragma once

#include "cuda/arch.h"
#include "model/package.h"

enum fix_kind {
	FIX_DRIVER, /* from `first` to `last` */
	FIX_BUILD_FOR_GPU, /* `arch`, with a toolkit from `first` to `last` */
	FIX_BUILD_FOR_DRIVER, /* with a toolkit from `first` to `last` */
	FIX_BUILD_FOR_CPU, /* `subject` */
	FIX_BUILD_FOR_TORCH,
	FIX_BUILD_FOR_LIBRARY, /* `subject`, as in "cuDNN 9" */
	FIX_BUILD_WITH_CUDA, /* of the package `subject` */
	FIX_BUILD_WITHOUT_EXECUTABLE_STACK,
	FIX_BUILD_WITHOUT_NVCC,
	FIX_BUILD_WITHOUT_ZSTD,
	FIX_BUILD_WITHOUT_CONCAT,
	FIX_BUILD_WITH_DEVICE_LINK,
	FIX_REPACK,
	FIX_COMPILER, /* `subject`, of a release from `first` to `last` */
	FIX_RELEASES, /* `releases`, by `command` */
	FIX_MAKERS_BUILD, /* of `subject` for CUDA `first`, by `command` */
	FIX_INSTALL, /* `subject`, by `command` */
	FIX_REINSTALL, /* `subject`, in place of any `dropped`; or one of two, if it is NULL */
	FIX_UNSET, /* the variable `subject` */
	FIX_SET, /* `subject`, which is NAME=VALUE */
	FIX_LEAVE_OFF_PATH, /* the folder `subject` */
	FIX_ADD_TO_PATH, /* the folder `subject`, by `command` */
	FIX_IMPORT_FIRST, /* the package `subject` */
	FIX_NVIDIA_RUNTIME,
	FIX_MACHINE, /* `subject` says what to do to it, and `command` may do that */
	FIX_KIND_COUNT
};

extern const char *const fix_kind_names[FIX_KIND_COUNT];

/* One change to the world: to an environment, a variable, or the machine. */
enum edit_kind {
	EDIT_INSTALL, /* the requirement `text`, by the installer that brought `package` */
	EDIT_REINSTALL, /* `package` itself */
	EDIT_REMOVE, /* likewise */
	EDIT_INDEX, /* those installs come from PyTorch's index for the build `text` */
	EDIT_ADD_FOLDER, /* `text` goes to the front of LD_LIBRARY_PATH */
	EDIT_DROP_FOLDER, /* or leaves it */
	EDIT_IMPORT_FIRST, /* `package` */
	/* Only the machine, or the start of a container, changes from here on. */
	EDIT_VARIABLE, /* `text` is NAME=VALUE */
	EDIT_NEWER_DRIVER, /* the nearest that will do */
	EDIT_ANY_DRIVER, /* or else an older one */
	EDIT_MACHINES_LIBCUDA, /* in place of a container image's own */
	EDIT_OCI_LIBCUDA, /* and the other way round */
};

struct edit {
	enum edit_kind kind;
	const char *text;
	const struct package *package;
};

typedef VEC(struct edit) edit_list;

/* A list of these edits, which lasts to the end of the block. */
#define EDITS(...)                                                                         \
	{                                                                                  \
		(struct edit[]){ __VA_ARGS__ }, COUNT_OF(((struct edit[]){ __VA_ARGS__ })) \
	}

struct fix {
	enum fix_kind kind;
	unsigned first, last; /* CUDA versions; 0 leaves that end open */
	struct arch arch;
	const char *subject, *dropped;
	edit_list edits; /* none where it is only advice; in an arena */
	bool is_last_resort; /* it is not offered beside one that has been tried */
	const char *command; /* that makes those edits, quoted for a shell; or NULL */
	VEC(const struct package *) releases; /* that the command is for; in an arena */
	const char *added_folders, *removed_folder; /* of LD_LIBRARY_PATH, beside those; or NULL */
	bool is_tried; /* by fix/try.c, on a copy of the world, where it ended the cause */
	bool has_no_release; /* the catalog knows the package, and none of its releases would do */
	const struct package
		*obstacle; /* or one would, but for this package, which cannot move with it */
	bool is_for_builder; /* otherwise it is for whoever installed the file */
};

typedef VEC(struct fix) fix_list;
