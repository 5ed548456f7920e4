/* The folders that an environment's own files add to its Python's path. */
#pragma once

#include "input/input.h"
#include "model/inventory.h"

/* A line of a .pth file, from the folder that holds the file. The caller frees it. */
char *path_file_folder(const struct layout_file *file, const char *line);
/* The prefix of the Python that a virtual environment was made from. The caller frees it. */
char *venv_base_prefix(const struct layout_file *venv);

/* Which of this machine's folders have been scanned, or are about to be. */
struct site_search {
	struct index real_paths;
	size_t layout_files_seen, packages_seen;
};

void site_search_init(struct site_search *search, const struct root_list *given);
/* Adds to @ret what the environments that were found since the last call import from, and nothing
 * has scanned yet: folders of .pth files, editable installs, and a base Python's packages. */
void site_search_continue(struct site_search *search, const struct inventory *inventory,
			  struct root_list *ret);
void site_search_deinit(struct site_search *search);
