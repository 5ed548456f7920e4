/* Where the loader looks for a library that is not loaded yet, and what it finds there. */
#pragma once

#include "loader/graph.h"

struct searcher {
	const struct environment *environment;
	struct file_system *files;
	struct index own_paths; /* the environment's files, where it has them */
	VEC(const struct file *) own_files;
	bool has_c_library; /* its system's folders do */
	folder_list of_python, of_variable, of_system;
};

struct found {
	const struct file *file; /* NULL if there is none */
	const char *folder;
	enum found_by by;
	size_t tried;
};

void searcher_init(struct searcher *searcher, const struct environment *environment,
		   struct file_system *files);
/* The folder of one of the environment's files. */
const char *searcher_folder_of(struct searcher *searcher, const char *path);
/* In one folder of the environment. */
const struct file *searcher_file_at(struct searcher *searcher, const char *folder,
				    const char *name);
struct found search_for(struct searcher *searcher, struct loaded_file *from, const char *need);
/* The libcuda that a program gets when it asks for libcuda.so.1, unless that is the host's. */
struct found search_for_driver(struct searcher *searcher);
bool library_path_has_hosts_driver(const struct searcher *searcher);
void searcher_deinit(struct searcher *searcher);

/* The loader passes over a library for another processor. */
bool library_suits(const struct file *library, const struct file *user);
/* Windows does not tell letter case apart. The caller frees it. */
char *library_key(const char *name, const struct file *user);

/* One name or path of LD_PRELOAD. */
struct found search_preload(struct searcher *searcher, struct loaded_file *from, const char *name);
/* In the toolkit that the system's `cuda_path` names. */
struct found search_toolkit(struct searcher *searcher, const struct file *user, const char *need);
