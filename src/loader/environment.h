/*
 * An environment is the files that can supply one another: what one Python imports from, with its
 * conda or virtual prefix; a package file; or else a folder or an image. None supplies another,
 * except as the loader's search paths lead there.
 */
#pragma once

#include "loader/file_system.h"
#include "model/marker.h"

enum environment_kind {
	ENVIRONMENT_FOLDER,
	ENVIRONMENT_PACKAGE, /* a package file, whose requirements an installer would add */
	ENVIRONMENT_PYTHON,
	ENVIRONMENT_CACHE,
};

struct environment_file {
	const struct file *file;
	const char *path; /* its own, or where an installer would put it */
	name_list aliases; /* likewise */
	bool is_hidden; /* a package of the same name comes earlier on Python's path */
};

struct environment {
	enum environment_kind kind;
	const char *path; /* of its prefix or folder, with the separator */
	unsigned argument;
	struct path_space space;
	const struct system *system; /* never NULL */
	struct platform platform;
	name_list sites; /* the folders that Python imports from, in its order */
	const char *python_home; /* the folder of its Python's program; or NULL */
	bool is_conda, is_virtual;
	bool is_partial; /* only some files of it were given, so nothing shows what it lacks */
	bool has_unread; /* packages, which might supply anything */
	bool is_assembled; /* from package files, and so on no disk */
	unsigned facts; /* that all its files have */
	VEC(struct environment_file) files;
	VEC(const struct package *) packages;
	VEC(const struct package *) removed; /* whose files are no longer to be found */
	const struct package *imported_first; /* by the user's program, before any other; or NULL */
	name_list named_libraries; /* by Python source that no package owns */
	struct arena arena;
};

struct environments {
	VEC(struct environment *) each; /* in the order of their first files */
	struct file_system files;
	VEC(struct system *) systems_of_images;
};

struct environment_options {
	bool together; /* all that was given is one installation, in that order */
	const char *library_path; /* overrules an image's own; or NULL */
};

/* It borrows the inventory. @disk is NULL once that is complete. */
void environments_find(struct environments *environments, const struct inventory *inventory,
		       const struct environment_options *options, struct disk *disk);
void environments_deinit(struct environments *environments);

/* The same files and packages, to be changed by the functions of install.h. */
struct environment *environment_copy(const struct environment *environment);
void environment_free(struct environment *environment);
DEFINE_AUTO(environment_free)

/* NULL if it has none of that name. */
const struct package *environment_package(const struct environment *environment, const char *name);
/* Whether another of its packages requires this one. */
bool environment_requires(const struct environment *environment, const struct package *package);
