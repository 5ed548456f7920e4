/*
 * Where a file's needs are looked up. Python packages preload their libraries, so following RPATH
 * alone would find nothing in a healthy environment: a library anywhere in it will do.
 */
#pragma once

#include "stack/stack.h"

typedef VEC(const struct file *) file_list;
typedef VEC(char *) folder_list;

struct libraries {
	const struct stack *stack;
	struct index names; /* an environment's number and a file name, link or SONAME */
	VEC(file_list) files_of_name;
	file_list on_library_path; /* of this machine, in the variable's order */
	folder_list path_folders; /* of an image's LD_LIBRARY_PATH, as its files' paths start */
	struct index preloaded; /* names that some file with an RPATH finds in its environment */
};

void libraries_init(struct libraries *libraries, const struct stack *stack,
		    const struct inventory *inventory);
/* Adds those of the file's environment that go by this name. */
void libraries_in_environment(const struct libraries *libraries, const struct file *file,
			      const char *name, file_list *ret);
/* The first on LD_LIBRARY_PATH, or NULL. */
const struct file *libraries_on_path(const struct libraries *libraries, const struct file *file,
				     const char *name);
/* Whether the loader looks at LD_LIBRARY_PATH before it finds the environment's library. */
bool libraries_path_comes_first(const struct libraries *libraries, const struct file *file,
				const char *name);
void libraries_deinit(struct libraries *libraries);

/* Adds the folders of an image's LD_LIBRARY_PATH, or of the one that was given for it. */
void image_library_path(const struct stack *stack, folder_list *ret);
void folder_list_deinit(folder_list *folders);
/* Whether the file has this name in that folder, as its own path or another. */
bool file_is_at(const struct file *file, const char *folder, const char *name);
