/* One Python process, as far as the loader goes: the libraries that are loaded, and opening one
 * more. */
#pragma once

#include "loader/search.h"

struct process {
	struct index names; /* each need and SONAME, and each file's address */
	VEC(const struct loaded_file *)
	by_name; /* NULL for one that the system has supplied unseen */
	VEC(const struct process *) earlier; /* whose libraries it has too, the first first */
};

/* What the package that is being imported adds to the loader's own search. */
struct package_code {
	/* A copy of the library that the environment holds, or NULL. @ret_is_named: Python source
	 * names it. @ret_is_opened: for that or another reason, it is taken to be loaded if the
	 * search misses it. */
	const struct environment_file *(*find_copy)(void *context, const struct loaded_file *from,
						    const char *need, bool *ret_is_named,
						    bool *ret_is_opened);
	void *context;
	bool looks_in_toolkit; /* for NVIDIA's libraries, after all else: in the one that CUDA_PATH
				  names */
};

struct opener {
	struct link_graph *graph;
	struct searcher *searcher;
	struct process *process;
	const struct package *importer;
	struct package_code code;
	bool has_torch;
};

const struct loaded_file *process_find(const struct process *process, const char *name,
				       const struct file *user);
bool process_has(const struct process *process, const struct loaded_file *loaded);
/* Loads what LD_PRELOAD names, for the processor that @like is for. */
void process_preload(const struct opener *opener, const struct file *like);
/* dlopen() by its path. A file that is loaded already stays as it is. */
const struct loaded_file *process_open(const struct opener *opener,
				       const struct environment_file *file, enum found_by found_by);
/* dlopen() of the first of these names that is found, called from @caller. */
void process_open_later(const struct opener *opener, struct loaded_file *caller,
			const name_list *names);
void process_deinit(struct process *process);
