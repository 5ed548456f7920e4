/* A text file that tells what a Python imports, or what it opens as it runs. */
#pragma once

#include "model/source_step.h"

enum layout_kind {
	LAYOUT_VENV, /* pyvenv.cfg */
	LAYOUT_PATH_FILE, /* a .pth file */
	LAYOUT_SOURCE, /* Python source */
	LAYOUT_PACKAGE_CACHE, /* marks its folder as conda's cache */
	LAYOUT_KIND_COUNT
};

struct layout_file {
	const char *path;
	enum layout_kind kind;
	unsigned argument; /* as a file has it */
	bool is_from_report;
	/* A path file's folders as it spells them, or the libraries that a source names, as
	 * library_word() has them. A word that ends in '*' is the start of a name. */
	name_list values;
	name_list other_builds; /* that a source lists, as a package's claims have them; they last
				   only until it has an owner */
	source_steps steps; /* likewise */
	bool has_steps; /* they were looked for */
	const struct package *owner;
	/* Of a virtual environment. */
	const char *python_home; /* the folder of the base Python's program */
	const char *python_version; /* "3.12" */
	bool includes_base;
	struct arena arena;
};

extern const char *const layout_kind_names[LAYOUT_KIND_COUNT];

struct layout_file *layout_file_new(const char *path, enum layout_kind kind);
struct layout_file *layout_file_copy(const struct layout_file *file, const char *path);
void layout_file_free(struct layout_file *file);
DEFINE_AUTO(layout_file_free)
