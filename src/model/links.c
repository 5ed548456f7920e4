#include "model/links.h"

static int compare_hashes(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

bool links_export(const struct links *links, const char *symbol)
{
	uint64_t hash = hash_of(symbol, strlen(symbol));

	return links->exports.count && bsearch(&hash, links->exports.at, links->exports.count,
					       sizeof(hash), compare_hashes);
}

void links_freeze_exports(struct links *links, struct arena *arena)
{
	vec_sort(&links->exports, compare_hashes);
	vec_freeze(&links->exports, arena);
}
