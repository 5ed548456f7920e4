/* What files and packages are called in a sentence. */
#pragma once

#include "stack/stack.h"
#include "target/arch_list.h"
#include "words/words.h"

#define MOST_NAMED 5

/* How one document names things. */
struct naming {
	struct index endings; /* of the files' paths, each starting at a name */
	VEC(size_t) uses; /* how many files have each */
	bool names_modules; /* files without a package lie in several folders of a tree, as a
			       cluster's modules do */
	size_t most_named; /* of a cause's files, sources or kernels */
	bool is_verbose; /* no name is cut short */
	bool is_for_builder; /* who knows what SASS and PTX are, even of a package */
	enum dialect dialect; /* of the reader's own architecture list, if that is known */
};

void naming_init(struct naming *naming, const struct stacks *stacks, bool is_verbose);
void naming_deinit(struct naming *naming);

/* Whoever installed a package gets plain words, until they ask for more. */
static inline bool speaks_plainly(const struct naming *naming, const struct package *package)
{
	return package && !package->source_folder && !naming->is_verbose && !naming->is_for_builder;
}

/* Its base name, with as many folders as it takes to tell it from the others. */
struct phrase name_of_file(const struct naming *naming, const struct file *file);
/* "torch 2.5.1" */
struct phrase name_of_package(const struct package *package);
/* Its package's name if it has one, and else its own. */
struct phrase name_of_owner(const struct naming *naming, const struct file *file);
struct phrase name_of_stack_package(const struct naming *naming,
				    const struct stack_package *package);
/* "a, b and c", or "a, b and 3 more NOUNs". @total may be more than there are names. */
void add_names(struct text *text, const struct naming *naming, const name_list *names, size_t total,
	       const char *noun);

/* A folder as it is typed where its files run: within their image, or from this machine's root. */
const char *path_as_typed(const char *folder, struct path_space space, struct arena *arena);
const char *folder_as_typed(const struct file *file, struct arena *arena);
