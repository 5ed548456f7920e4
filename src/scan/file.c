#include "scan/file.h"

#include <inttypes.h>

#include "fatbin/container.h"
#include "fatbin/loose.h"
#include "fatbin/ptx.h"
#include "fatbin/sweep.h"
#include "input/static_archive.h"
#include "scan/origin.h"
#include "scan/runtime.h"

struct scan {
	struct file *file;
	const struct scan_options *options;
	struct workers *workers;
};

static int compare_containers(const void *a, const void *b)
{
	return COMPARE(((const struct container *)a)->offset,
		       ((const struct container *)b)->offset);
}

/* Gives the markers that the sweep saw. */
static unsigned read_regions(const struct scan *scan, const struct host *host)
{
	SCOPED(window_deinit) struct window window = { .source = scan->file->source };
	SCOPED(vec_deinit) VEC(struct sweep_range) ranges = { 0 };

	vec_each(region, &host->regions) {
		struct container like = {
			.section = region->name,
			.origin = region->kind == REGION_FATBIN ? ORIGIN_REGISTERED :
								  ORIGIN_RELOCATABLE,
		};

		if (region->kind != REGION_DATA)
			containers_read(scan->file, &window, &like, region->offset, region->end);
		else if (!scan->options->no_sweep)
			*vec_push(&ranges) =
				(struct sweep_range){ region->offset, region->end, region->name };
		else if (!region->offset && scan->file->format == FORMAT_ELF &&
			 !scan->file->problems.count)
			file_add_problem(
				scan->file,
				error_new(
					ERROR_UNSUPPORTED,
					"it has no section table, so only the sweep can find its device code"));
	}

	unsigned markers = sweep(scan->file, ranges.at, ranges.count, scan->workers);
	vec_sort(&scan->file->containers, compare_containers);
	return markers;
}

/* Zeros pass for padding between containers, so only its wrapper shows that one was wiped. */
static void find_lost_containers(struct file *file, const struct host *host)
{
	vec_each(wrapper, &host->wrappers) {
		struct container wanted = { .offset = wrapper->container_offset };

		if (file->problems.count)
			return;
		if (wanted.offset && !(file->containers.count &&
				       bsearch(&wanted, file->containers.at, file->containers.count,
					       sizeof(wanted), compare_containers)))
			file_add_problem(
				file, error_new(ERROR_DAMAGED,
						"the host code registers a container at 0x%" PRIx64
						", and none starts there",
						wanted.offset));
	}
}

static void scan_host(const struct scan *scan, enum content content)
{
	SCOPED(host_deinit) struct host host = { 0 };
	struct file *file = scan->file;

	if (content == CONTENT_ELF) {
		file->format = FORMAT_ELF;
		host_read_elf(file, &host);
	} else if (content == CONTENT_PE) {
		file->format = FORMAT_PE;
		host_read_pe(file, &host);
	} else {
		host_add_region(file, &host, REGION_DATA, NULL, 0, file->source->size);
	}

	unsigned markers = read_regions(scan, &host);
	find_lost_containers(file, &host);
	inspect_file(file, scan->options->depth, host.managed_variables, scan->workers);
	origins_assign(file, &host);
	runtime_identify(file, &host.linkage, markers, !scan->options->no_sweep);
}

static void scan_loose(const struct scan *scan, enum content content)
{
	struct file *file = scan->file;
	SCOPED(window_deinit) struct window window = { .source = file->source };
	const struct container like = { .origin = ORIGIN_STANDALONE };
	struct image image;

	file->format = content == CONTENT_FATBIN ? FORMAT_FATBIN :
		       content == CONTENT_CUBIN	 ? FORMAT_CUBIN :
						   FORMAT_PTX;
	if (content == CONTENT_FATBIN)
		containers_read(file, &window, &like, 0, file->source->size);
	else if (!file_add_problem(file, (content == CONTENT_CUBIN ? loose_cubin :
								     loose_ptx)(&window, &image)))
		container_add_bare(file, &like, &image);
	window_deinit(&window);
	inspect_file(file, scan->options->depth, false, scan->workers);
}

/* A static library is one file: a program takes from it what it needs, as from a shared one. */
static bool scan_member(void *context, const char *name, uint64_t offset, struct source *source)
{
	const struct scan *outer = context;
	struct file *file = outer->file;
	AUTO(file_free) struct file *member = file_new(name);
	SCOPED(window_deinit) struct window window = { .source = source };
	struct reader head = { 0 };

	member->source = source;
	member->record_count = file->record_count;
	file_add_problem(member, window_peek(&window, 0, HEAD_SIZE, &head));
	file_add_problem(member, content_check_other(name, head, false));
	scan_host(&(struct scan){ member, outer->options, outer->workers }, content_of(head));
	vec_each(problem, &member->problems)
		file_add_problem(file, error_new(problem->kind, "%s: %s", name, problem->message));
	vec_each(container, &member->containers) {
		container->member = member->path;
		container->offset += offset;
		each_image(image, container)
			image->place.offset += offset;
		*vec_push(&file->containers) = *container;
	}
	if (member->containers.count)
		arena_adopt(&file->arena, &member->arena);
	file->machine = file->machine ? file->machine : member->machine;
	file->record_count = member->record_count;
	return !file_is_full(file);
}

/* The user asked about this very file, so it is searched before it is called free of device code.
 */
static struct error *scan_unknown(const struct scan *scan)
{
	struct file *file = scan->file;
	SCOPED(window_deinit) struct window start = { .source = file->source };
	SCOPED(window_deinit) struct window end = { .source = file->source };
	struct reader head, tail;

	scan_host(scan, CONTENT_OTHER);
	TRY(window_peek(&start, 0, HEAD_SIZE, &head));
	TRY(window_peek(&end, file->size - MIN(file->size, HEAD_SIZE), HEAD_SIZE, &tail));
	TRY(content_check_installer(head, tail));
	return content_check_other(file->path, head, true);
}

static struct error *scan_source(struct scan *scan, enum content content)
{
	struct file *file = scan->file;
	SCOPED(window_deinit) struct window window = { .source = file->source };
	struct reader head;

	if (content == CONTENT_COMMENTS) {
		TRY(window_peek(&window, 0, LONG_HEAD_SIZE, &head));
		content = ptx_matches(head) ? CONTENT_PTX : CONTENT_OTHER;
	}
	switch (content) {
	case CONTENT_FATBIN:
	case CONTENT_CUBIN:
	case CONTENT_PTX:
		scan_loose(scan, content);
		return NULL;
	case CONTENT_STATIC_ARCHIVE:
		file->format = FORMAT_STATIC_ARCHIVE;
		file_add_problem(file, static_archive_visit(file->source, scan_member, scan));
		origins_join_members(file);
		return NULL;
	case CONTENT_THIN_ARCHIVE:
		return error_new(ERROR_UNSUPPORTED,
				 "a thin archive holds only the paths of its objects; scan those");
	case CONTENT_ELF:
	case CONTENT_PE:
		scan_host(scan, content);
		return NULL;
	default:
		return file->reach == REACH_NAMED ? scan_unknown(scan) : NULL;
	}
}

struct file *scan_item(struct item *item, const struct scan_options *options,
		       struct workers *workers)
{
	struct file *file = file_new(item->path);

	file->root_size = item->root_size;
	file->reach = item->reach;
	item_fetch(item);
	if (file_add_problem(file, TAKE(item->error)))
		return file;
	file->source = TAKE(item->source);
	file->size = file->source->size;
	file_add_problem(file,
			 scan_source(&(struct scan){ file, options, workers }, item->content));
	return file;
}
