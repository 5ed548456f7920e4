#include "model/links.h"
#include "cuda/family.h"

static int compare_hashes(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t export_key(const void *name, size_t size)
{
	return hash_of(name, size);
}

uint64_t export_key_with_version(uint64_t key, const char *version)
{
	const uint64_t both[] = { key, hash_of(version, strlen(version)) };

	return hash_of(both, sizeof(both));
}

static bool has_key(const struct links *links, uint64_t key)
{
	return links->exports.count &&
	       bsearch(&key, links->exports.at, links->exports.count, sizeof(key), compare_hashes);
}

const char *const math_libraries[MATH_LIBRARY_COUNT] = { "cufft", "cusolver", "cusparse" };

bool links_cannot_spare(const struct links *links, const struct nvidia_library *library)
{
	return library_is_essential(library) || (library && links->opens_math_libraries &&
						 name_index(math_libraries, MATH_LIBRARY_COUNT,
							    library_short_name(library).text) >= 0);
}

bool links_export(const struct links *links, const char *symbol)
{
	return !links->exports_are_absent && has_key(links, export_key(symbol, strlen(symbol)));
}

static bool is_asked_of(const struct links *links, const struct import *import)
{
	if (import->version)
		return name_index(links->versions.at, links->versions.count, import->version) >= 0;
	return links->soname && family_of_library(links->soname) &&
	       family_of_library(links->soname) ==
		       family_of_symbol(reader_of(import->symbol, strlen(import->symbol)));
}

bool links_define(const struct links *links, const struct import *import)
{
	uint64_t key = export_key(import->symbol, strlen(import->symbol));

	if (links->exports_are_absent)
		return is_asked_of(links, import) && !has_key(links, key);
	if (!import->version || !links->versions.count)
		return has_key(links, key);
	return has_key(links, export_key_with_version(key, import->version)) ||
	       has_key(links, export_key_with_version(key, ""));
}

bool links_import(const struct links *links, const char *symbol)
{
	vec_each(import, &links->imports)
		if (same_text(import->symbol, symbol))
			return true;
	return false;
}

bool compat_note_exists(const struct compat_note *note)
{
	return note->cuda || note->branches.count;
}

void links_freeze_exports(struct links *links, struct arena *arena)
{
	vec_sort(&links->exports, compare_hashes);
	vec_freeze(&links->exports, arena);
}
