#include "audit/match.h"

#include <fnmatch.h>

#include "base/demangle.h"
#include "base/path.h"
#include "fatbin/kernels.h"

static bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

static bool kernel_matches(const char *pattern, const char *symbol, const char *name)
{
	/* A pasted signature has '*' in it, so a part of the name is always tried first. */
	if (strstr(symbol, pattern) || strstr(name, pattern))
		return true;
	if (!is_glob(pattern))
		return false;

	AUTO(free) char *bare = demangle_template(symbol);
	return !fnmatch(pattern, symbol, 0) || !fnmatch(pattern, name, 0) ||
	       !fnmatch(pattern, bare, 0);
}

bool kernels_match(const struct kernel_list *kernels, const name_list *patterns)
{
	for (size_t i = 0; kernels && i < kernels->count; i++) {
		AUTO(free) char *name = demangle(kernels->symbols[i]);

		vec_each(pattern, patterns)
			if (kernel_matches(*pattern, kernels->symbols[i], name))
				return true;
	}
	return false;
}

/* An error message names a source by its path on the builder's machine, and a container often by
 * its base name. */
static bool source_matches(const struct container *container, const name_list *patterns)
{
	const char *source = container_source(container);

	vec_each(pattern, patterns)
		if (source &&
		    (strstr(source, *pattern) || path_matches(*pattern, source) ||
		     (!is_glob(*pattern) && same_text(base_name(*pattern), base_name(source)))))
			return true;
	return false;
}

static bool needs_kernel_names(const struct container *container, const void *patterns)
{
	return !source_matches(container, patterns);
}

void containers_match(struct file *file, const name_list *patterns, struct workers *workers)
{
	SCOPED(index_deinit) struct index matched_links = { 0 };

	kernels_load(file, OF_ONE_IMAGE, needs_kernel_names, patterns, workers);
	vec_each(container, &file->containers) {
		container->unmatched = !source_matches(container, patterns) &&
				       !kernels_match(container_kernel_names(container), patterns);
		if (!container->unmatched && container->device_link)
			index_add(&matched_links, &container->device_link, sizeof(unsigned), NULL);
	}
	/* A device link and its inputs load together. */
	vec_each(container, &file->containers)
		if (index_find(&matched_links, &container->device_link, sizeof(unsigned), NULL))
			container->unmatched = false;
}
