#include "scan/file.h"

#include <inttypes.h>

#include "fatbin/container.h"
#include "fatbin/intent.h"
#include "fatbin/loose.h"
#include "fatbin/ptx.h"
#include "fatbin/sweep.h"
#include "input/sort.h"
#include "scan/appended.h"
#include "scan/links.h"
#include "scan/origin.h"
#include "scan/runtime.h"

struct scan {
	struct file *file;
	const struct scan_options *options;
	struct workers *workers;
	bool ends_in_archive;
	bool is_nvidias;
};

/* Searching the code of a large library would double the time, for something seldom kept there. */
#define SMALL_CODE (4 * MIB)

static int compare_containers(const void *a, const void *b)
{
	return COMPARE(((const struct container *)a)->offset,
		       ((const struct container *)b)->offset);
}

static bool is_large_code(const struct region *region)
{
	return region->kind == REGION_CODE && region->end - region->offset > SMALL_CODE;
}

static void sweep_regions(const struct scan *scan, const struct host *host, bool large_code,
			  struct strings_seen *seen)
{
	SCOPED(vec_deinit) VEC(struct sweep_range) ranges = { 0 };

	vec_each(region, &host->regions)
		if (region->kind >= REGION_DATA && is_large_code(region) == large_code)
			*vec_push(&ranges) =
				(struct sweep_range){ region->offset, region->end, region->name };
	sweep(scan->file, ranges.at, ranges.count, scan->workers, seen);
}

static bool needs_libcuda(const struct host *host)
{
	vec_each(need, &host->linkage.needed)
		if (library_is_libcuda(*need) || !strcasecmp(*need, "nvcuda.dll"))
			return true;
	return false;
}

static void read_regions(const struct scan *scan, const struct host *host,
			 struct strings_seen *seen)
{
	SCOPED(window_deinit) struct window window = { .source = scan->file->source };
	struct file *file = scan->file;

	vec_each(region, &host->regions) {
		struct container like = {
			.section = region->name,
			.origin = region->kind == REGION_FATBIN ? ORIGIN_REGISTERED :
								  ORIGIN_RELOCATABLE,
		};

		if (region->kind < REGION_DATA)
			containers_read(file, &window, &like, region->offset, region->end);
		else if (scan->options->no_sweep && !region->offset && file->format == FORMAT_ELF &&
			 !file->problems.count)
			file_add_problem(
				file,
				error_new(
					ERROR_UNSUPPORTED,
					"it has no section table, so only the sweep can find its device code"));
	}
	if (!scan->options->no_sweep && !file->is_unsearched) {
		sweep_regions(scan, host, false, seen);
		if (scan->options->depth == DEPTH_BYTES ||
		    (!file->containers.count && needs_libcuda(host)))
			sweep_regions(scan, host, true, seen);
	}
	vec_sort(&file->containers, compare_containers);
}

static const struct region *region_at(const struct host *host, uint64_t offset)
{
	vec_each(region, &host->regions)
		if (offset >= region->offset && offset < region->end)
			return region;
	return NULL;
}

static struct container *container_at(const struct file *file, size_t sorted_count, uint64_t offset)
{
	struct container wanted = { .offset = offset };

	return sorted_count ? bsearch(&wanted, file->containers.at, sorted_count, sizeof(wanted),
				      compare_containers) :
			      NULL;
}

/* A linker script may have merged .nv_fatbin into other data, where only wrappers show what is
 * registered. */
static void register_merged(struct file *file, size_t sorted_count, const struct region *region,
			    uint64_t offset)
{
	SCOPED(window_deinit) struct window window = { .source = file->source };
	struct container *found = container_at(file, sorted_count, offset);
	uint64_t size = found ? 0 :
				container_measure(&window, offset, region->end,
						  &(int64_t){ MAX_IMAGES_PER_FILE });

	if (found && !found->bare)
		found->origin = ORIGIN_REGISTERED;
	if (size)
		containers_read(file, &window,
				&(struct container){ region->name, .origin = ORIGIN_REGISTERED },
				offset, offset + size);
	file_add_problem(file, window_check(&window));
}

/* Zeros pass for padding between containers, so only its wrapper shows that one was wiped. */
static void follow_wrappers(struct file *file, const struct host *host)
{
	size_t sorted_count = file->containers.count;
	uint64_t done_to = 0;

	vec_each(wrapper, &host->wrappers) {
		uint64_t offset = wrapper->container_offset;
		const struct region *region = offset > done_to ? region_at(host, offset) : NULL;

		if (!region || file->problems.count)
			continue;
		if (region->kind >= REGION_DATA)
			register_merged(file, sorted_count, region, offset);
		else if (!container_at(file, sorted_count, offset))
			file_add_problem(
				file, error_new(ERROR_DAMAGED,
						"the host code registers a container at 0x%" PRIx64
						", and none starts there",
						offset));
		done_to = offset;
		if (file->containers.count > sorted_count)
			done_to = MAX(offset,
				      file->containers.at[file->containers.count - 1].offset +
					      file->containers.at[file->containers.count - 1].size -
					      1);
	}
	if (file->containers.count > sorted_count)
		vec_sort(&file->containers, compare_containers);
}

static void inspect(const struct scan *scan, bool has_managed_variables)
{
	const struct scan_options *options = scan->options;

	if (options->mark_images)
		options->mark_images(scan->file, options->context);
	inspect_file(scan->file,
		     (struct inspect_options){ options->depth, has_managed_variables,
					       scan->is_nvidias, options->sizes_kernels },
		     scan->workers);
}

static bool registers_code(const struct host *host)
{
	vec_each(region, &host->regions)
		if (region->kind == REGION_FATBIN)
			return true;
	return false;
}

static void read_code(const struct scan *scan, const struct host *host, struct strings_seen *seen)
{
	read_regions(scan, host, seen);
	follow_wrappers(scan->file, host);
	if (!scan->ends_in_archive && !scan->options->no_sweep)
		file_add_problem(scan->file, appended_check(scan->file, host->appended));
	inspect(scan, host->managed_variables);
}

/* One of NVIDIA's libraries is judged by its embedded code only if it registers no kernels. */
static bool registered_code_is_enough(const struct scan *scan, const struct host *host)
{
	struct file *file = scan->file;

	if (!scan->options->is_for_answers || !scan->is_nvidias || !file->linked ||
	    file->place.reach == REACH_NAMED || file->problems.count || !registers_code(host))
		return false;
	file->is_unsearched = true;
	read_code(scan, host, NULL);
	if (file_registers_kernels(file))
		return true;
	file->is_unsearched = false;
	file->containers.count = file->problems.count = file->record_count = 0;
	return false;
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

	if (file->place.is_supplier &&
	    !(scan->options->reads_suppliers_code && (scan->is_nvidias || registers_code(&host)))) {
		links_read(file, &host);
		return;
	}

	struct strings_seen seen = { 0 };

	if (!registered_code_is_enough(scan, &host))
		read_code(scan, &host, &seen);
	origins_assign(file, &host);
	if (!scan->is_nvidias)
		intents_find(file, scan->workers);
	runtime_identify(file, &host.linkage, seen.markers,
			 !scan->options->no_sweep && !file->is_unsearched);
	links_read(file, &host);
	links_note_opened(file, &seen);
	vec_deinit(&seen.libraries);
}

static void scan_loose(const struct scan *scan, enum content content)
{
	struct file *file = scan->file;
	SCOPED(window_deinit) struct window window = { .source = file->source };
	const struct container like = { .origin = ORIGIN_STANDALONE };
	struct image image;

	if (content == CONTENT_FATBIN) {
		file->format = FORMAT_FATBIN;
		containers_read(file, &window, &like, 0, file->source->size);
	} else {
		file->format = content == CONTENT_CUBIN ? FORMAT_CUBIN : FORMAT_PTX;
		if (!file_add_problem(file, content == CONTENT_CUBIN ?
						    loose_cubin(&window, &image) :
						    loose_ptx(&window, &image)))
			container_add_bare(file, &like, &image);
	}
	window_deinit(&window);
	inspect(scan, false);
	intents_find(file, scan->workers);
}

/* A static library is one file: a program takes from it what it needs, as from a shared one. */
static void scan_member(const struct scan *outer, const char *name, struct source *source)
{
	struct file *file = outer->file;
	uint64_t offset = source->fd < 0 ? (uint64_t)(source->data - file->source->data) :
					   source->start - file->source->start;
	AUTO(file_free) struct file *member = file_new(name);
	SCOPED(window_deinit) struct window window = { .source = source };
	struct reader head = { 0 };

	member->source = source;
	member->record_count = file->record_count;
	file_add_problem(member, window_peek(&window, 0, HEAD_SIZE, &head));
	/* An import library's members are short records, and objects without sections, named after
	 * a DLL. */
	if (reader_has_literal(head, 0, "\0\0\xff\xff\0\0"))
		return;
	if (content_of(head) == CONTENT_OTHER && !content_name_is_library(name))
		file_add_problem(member, content_check_other(name, head, false));
	scan_host(&(struct scan){ member, outer->options, outer->workers,
				  .is_nvidias = outer->is_nvidias },
		  content_of(head));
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
	arena_adopt(&file->scratch, &member->scratch);
	file->machine = file->machine ? file->machine : member->machine;
	file->record_count = member->record_count;
}

static struct error *scan_members(const struct scan *scan)
{
	struct source *whole = scan->file->source;
	SCOPED(archive_in_deinit) struct archive_in archive = {
		&format_ar, scan->file->path, { source_new_range(whole, 0, whole->size) }
	};

	TRY(archive_in_open(&archive));
	while (!file_is_full(scan->file)) {
		struct member member = { 0 };
		struct bytes bytes = { 0 };

		TRY(format_ar.next(&archive, &member));
		if (!member.name)
			break;
		TRY(format_ar.read(&archive, &bytes));
		scan_member(scan, member.name, bytes.source);
	}
	return NULL;
}

/* The user asked about this very file, so it is searched before it is called free of device code.
 */
static struct error *scan_unknown(const struct scan *scan)
{
	struct file *file = scan->file;
	SCOPED(window_deinit) struct window start = { .source = file->source };
	struct reader head;

	scan_host(scan, CONTENT_OTHER);
	TRY(window_peek(&start, 0, HEAD_SIZE, &head));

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
		file_add_problem(file, scan_members(scan));
		origins_join_members(file);
		return NULL;
	case CONTENT_THIN_ARCHIVE:
		return error_new(ERROR_UNSUPPORTED,
				 "a thin archive holds only the paths of its objects; scan those");
	case CONTENT_ELF:
	case CONTENT_PE:
		if (scan->options->depth == DEPTH_VERDICT && !scan->options->sizes_kernels)
			source_expect_jumps(file->source);
		scan_host(scan, content);
		return NULL;
	default:
		return file->place.reach == REACH_NAMED ? scan_unknown(scan) : NULL;
	}
}

struct file *scan_item(struct item *item, const struct scan_options *options,
		       struct workers *workers)
{
	struct file *file = file_new(item->path);
	struct scan scan = { file, options, workers, item->ends_in_archive,
			     library_name_parse(base_name(item->path)).library };

	file->place = item->place;
	file->link_target = arena_string(&file->arena, item->link_target);
	if (file_add_problem(file, item->error ? TAKE(item->error) : item_spool(item, workers)))
		return file;
	file->source = TAKE(item->bytes.source);
	file->size = file->source->size;
	file_add_problem(file, scan_source(&scan, item->content));
	return file;
}
