/* Commands to paste, for an environment's own installer and Python. Each is NULL if it cannot be
 * said safely. */
#pragma once

#include "loader/environment.h"

enum install_mode {
	INSTALL_PLAIN,
	INSTALL_AGAIN, /* though that very version is recorded as installed */
};

/* Who is to be asked: the installer that brought `like`, in `environment`. Either may be NULL. */
struct installer {
	const struct environment *environment;
	const struct package *like;
};

const char *command_install(struct installer installer, enum install_mode mode,
			    const name_list *specifications, struct arena *arena);
const char *command_uninstall(struct installer installer, const name_list *names,
			      struct arena *arena);
/* Puts the folders before those that LD_LIBRARY_PATH has. */
const char *command_add_to_path(const char *folders, struct arena *arena);
/* The same for folders below site-packages, in an environment that is known only by its pins. */
const char *command_add_site_folders(const char *folders, struct arena *arena);
/* "A && B" */
const char *command_then(const char *first, const char *second, struct arena *arena);
/* "torch==2.5.1", or conda's "pytorch=2.5.1". */
const char *specification_of_release(const struct package *package, struct arena *arena);
/* A file's folder, as it is typed where the file runs: within its image, or from this machine's
 * root. */
const char *folder_as_typed(const struct file *file, struct arena *arena);
const char *path_as_typed(const char *folder, struct path_space space, struct arena *arena);
/* Installs a build from PyTorch's own index, where "cu126" is the @build, in place of the one that
 * is there. */
const char *command_install_from_pytorch(struct installer installer, const char *build,
					 const name_list *specifications, struct arena *arena);
