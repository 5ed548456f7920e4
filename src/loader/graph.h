/*
 * What the dynamic loader makes of one environment. Each package is imported in a process of its
 * own, after the packages that it requires, and each need is resolved in the order of ld.so(8). The
 * result is a graph of loaded files and their links. Nothing here says how much a broken link
 * matters; stack/ does.
 */
#pragma once

#include "cuda/family.h"
#include "loader/environment.h"

enum found_by {
	FOUND_NOWHERE,
	FOUND_AS_GIVEN, /* Python or the user opens this very file */
	FOUND_BY_PATH, /* the need has a slash */
	FOUND_IN_RPATH,
	FOUND_IN_LIBRARY_PATH,
	FOUND_IN_RUNPATH,
	FOUND_IN_SYSTEM,
	FOUND_BESIDE, /* on Windows, in the module's folder */
	FOUND_BY_PACKAGE, /* a package's own code opens it first */
	FOUND_IN_PRELOADS,
	FOUND_BY_COUNT
};

extern const char *const found_by_names[FOUND_BY_COUNT];

struct search_folder {
	const char *path;
	enum found_by source;
	enum lookup lookup;
	struct path_space space;
};

typedef VEC(struct search_folder) folder_list;

struct link {
	const char *need;
	const struct loaded_file *from;
	const struct loaded_file *supplier; /* NULL if there is none to be seen */
	bool was_loaded; /* already, so nothing was searched */
	bool is_granted; /* every machine has it: the driver's, Python's, or the C and C++ runtime
			  */
	bool is_opened_later; /* by dlopen(), and not as the file is loaded */
	size_t tried; /* how many folders of the search path */
	const struct file *out_of_reach; /* a copy in the environment that the search misses */
	const struct package *loaded_by; /* an unrelated package that loads that copy */
};

/* Imports of one file that a library lacks. */
struct unresolved {
	const char *need; /* NULL where the file reaches that library only through others */
	const struct loaded_file *supplier; /* or the file itself, where nothing tells which library
					       should have them */
	const struct symbol_family *family; /* NULL for symbols that have versions */
	const char *version; /* that the supplier does not define at all; or NULL */
	const char *symbol; /* the first; NULL if only that version tells */
	size_t symbol_count;
	bool waits_for_call; /* the file loads, and fails where it uses them */
	/* The environment has another copy, which lacks nothing; or with `rival_lacks`, it is that
	 * copy which lacks them. */
	const struct file *rival;
	bool rival_may_come_first, rival_lacks;
};

struct loaded_file {
	const struct file *file;
	const char *folder; /* where it was found, which is its $ORIGIN */
	enum found_by found_by;
	const struct loaded_file *loader; /* NULL for a root */
	const struct loaded_file *root;
	const struct package *importer; /* in whose process it was loaded; may be NULL */
	enum system_kind system; /* as far as it can be said to know what its root would find */
	VEC(struct link) links;
	VEC(struct unresolved) unresolved;
	folder_list search_path; /* empty until a search needs it */
	const struct file *rival; /* another copy, which the environment holds */
	bool rival_is_named; /* by Python source, so it may be opened first */
	unsigned visit; /* for link_graph_reach() */
};

typedef VEC(const struct loaded_file *) loaded_list;

/* A library that an installer's record lists, and that is not there. */
struct gone_file {
	const struct package *package;
	const char *path;
};

struct link_graph {
	const struct environment *environment;
	VEC(struct loaded_file *) loaded; /* in the order of loading */
	struct index files;
	VEC(const struct loaded_file *)
	primary; /* for each of those, the load that stands for it */
	/* What a program gets for libcuda.so.1 in place of the host's: a stub, or cuda-compat. */
	const struct file *libcuda;
	const struct file *spare_libcuda; /* cuda-compat where the container toolkit looks for it */
	VEC(struct gone_file) gone;
	unsigned visits;
	struct arena arena;
};

/* The file as its own package loads it, or else as any does; NULL if nothing loads it. */
const struct loaded_file *link_graph_load_of(const struct link_graph *graph,
					     const struct file *file);
/* Adds @from and all that is loaded with it, breadth first. */
void link_graph_reach(struct link_graph *graph, const struct loaded_file *from,
		      bool with_opened_later, loaded_list *ret);
void link_graph_deinit(struct link_graph *graph);
