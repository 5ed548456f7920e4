#include "host/host.h"

#include <inttypes.h>

void host_add_region(struct file *file, struct host *host, enum region_kind kind, const char *name,
		     uint64_t offset, uint64_t size)
{
	uint64_t file_size = file->source->size;

	if (size && !range_fits(offset, size, file_size)) {
		file_add_problem(file, error_new(ERROR_TRUNCATED,
						 "cut short: section %s needs %" PRIu64
						 " bytes at offset 0x%" PRIx64
						 ", but the file has %" PRIu64 " in all",
						 name, size, offset, file_size));
		size = file_size - MIN(offset, file_size);
	}
	if (size)
		*vec_push(&host->regions) = (struct region){ kind, offset, offset + size,
							     arena_string(&file->arena, name) };
}

static int compare_regions(const void *a, const void *b)
{
	const struct region *x = a, *y = b;

	return x->offset != y->offset ? COMPARE(x->offset, y->offset) : COMPARE(x->kind, y->kind);
}

/* Wrappers and units both start with their container's offset. */
static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void host_finish(struct file *file, struct host *host)
{
	uint64_t covered = 0;

	vec_sort(&host->regions, compare_regions);
	vec_sort(&host->wrappers, compare_offsets);
	vec_sort(&host->units, compare_offsets);
	vec_each(region, &host->regions) {
		if (region->offset < covered && region->kind < REGION_DATA)
			file_add_problem(file, error_new(ERROR_DAMAGED,
							 "section %s overlaps the one before it",
							 region->name));
		region->offset = MAX(region->offset, covered);
		covered = region->end = MAX(region->end, covered);
	}
}

#define find_by_offset(vec, offset)                                                       \
	((vec)->count ? bsearch(&(offset), (vec)->at, (vec)->count, sizeof((vec)->at[0]), \
				compare_offsets) :                                        \
			NULL)

unsigned host_wrapper_version(const struct host *host, uint64_t container_offset)
{
	const struct wrapper *wrapper = find_by_offset(&host->wrappers, container_offset);

	return wrapper ? wrapper->version : 0;
}

const char *host_unit_source(const struct host *host, uint64_t container_offset)
{
	const struct source_unit *unit = find_by_offset(&host->units, container_offset);

	return unit ? unit->source : NULL;
}

void linkage_info_deinit(struct linkage_info *linkage)
{
	vec_deinit(&linkage->needed);
	arena_deinit(&linkage->arena);
}

void host_deinit(struct host *host)
{
	vec_deinit(&host->regions);
	vec_deinit(&host->wrappers);
	vec_deinit(&host->units);
	linkage_info_deinit(&host->linkage);
	elf_close(&host->elf);
}
