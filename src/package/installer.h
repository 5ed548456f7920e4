/* The programs that install packages, and how each is told what to do. */
#pragma once

#include "loader/environment.h"

struct installer {
	const char *name; /* as a package or its project has it */
	const char *install, *remove; /* each with the program */
	const char *reinstall; /* options of `install`; NULL if the files are better put back by the
				  installer below it */
	const char *place; /* the option that names the environment, or the project's folder */
	const char *for_wheels; /* an option that they need; or NULL */
	const char *index; /* the option that adds an index, up to its address; NULL if it takes a
			      command of its own */
	bool has_project;
};

/* The one that brought @like, which may be NULL; with @for_project, the project's own tool if it
 * has one. NULL for a system's package. */
const struct installer *installer_of(const struct package *like, bool for_project);
/* Gives each installed package the project whose environment it lies in. */
void projects_find(const struct inventory *inventory);
