/* fatscan extract. Every name is made here, has no slash, and is opened within the one directory
 * without following links. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/run.h"
#include "fatbin/payload.h"
#include "report/words.h"

struct extraction {
	struct run *run;
	const char *folder;
	int fd;
	struct index names;
	VEC(unsigned) name_uses;
	struct table table;
	json_t *written;
	uint64_t count, size, left_packed;
	struct error *failure; /* of writing, which ends the work */
};

static struct error *open_folder(const char *folder, int *ret)
{
	AUTO(free) char *path = memory_string(folder);

	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
	if (mkdir(path, 0777) && errno != EEXIST)
		return error_at(error_from_errno("create it"), "%s", folder);
	*ret = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *ret < 0 ? error_at(error_from_errno("open it"), "%s", folder) : NULL;
}

/* Two things of one name, as in different folders, get ~2, ~3 and so on. No name of the input keeps
 * a '~'. */
static char *unique(struct extraction *extraction, const char *name)
{
	unsigned uses =
		++*index_item(&extraction->names, &extraction->name_uses, name, strlen(name));

	return uses > 1 ? memory_printf("%s~%u", name, uses) : memory_string(name);
}

static char *stem_of(struct extraction *extraction, const struct file *file)
{
	AUTO(free) char *stem = memory_printf(
		"%.150s", same_text(file->path, "-") ? "stdin" : base_name(file->path));

	for (char *at = stem; *at; at++)
		if (!is_alnum(*at) && (at == stem || !strchr("._-+", *at)))
			*at = '_';
	return unique(extraction, stem);
}

static struct error *write_file(const struct extraction *extraction, const char *name,
				struct reader bytes)
{
	/* Whatever has the name is replaced, not written through. */
	unlinkat(extraction->fd, name, 0);

	int fd = openat(extraction->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_from_errno("create it");

	struct error *error = write_fully(fd, bytes.data, bytes.size);
	if (close(fd) && !error)
		error = error_from_errno("write");
	if (error)
		unlinkat(extraction->fd, name, 0);
	return error;
}

static void record(struct extraction *extraction, const char *name, const struct file *file,
		   const struct container *container, const struct image *image, size_t size)
{
	AUTO(free) char *path = memory_printf("%s/%s", extraction->folder, name);
	ptrdiff_t number = container - file->containers.at;
	struct page *page = &extraction->run->page;

	extraction->count++;
	extraction->size += size;
	extraction->left_packed += !payload_is_readable(image);
	if (page->format == OUTPUT_JSON) {
		json_array_append_new(
			extraction->written,
			json_pack("{s:o, s:o, s:I, s:I, s:s, s:I}", "output", store_string(path),
				  "path", store_string(file->path), "container", (json_int_t)number,
				  "image", (json_int_t)(image - container->images), "arch",
				  image_label(image).text, "unpacked_size", (json_int_t)size));
	} else if (page->format == OUTPUT_TSV) {
		table_text(&extraction->table, path);
		table_text(&extraction->table, file->path);
		table_cell(&extraction->table, "%td", number + 1);
		table_text(&extraction->table, image_label(image).text);
		table_cell(&extraction->table, "%zu", size);
		table_flush(&extraction->table, page);
	} else if (page->verbose) {
		page_say(page, "%s", path);
	}
}

static void extract_container(struct extraction *extraction, struct unpacker *unpacker,
			      struct file *file, const struct container *container,
			      const char *stem)
{
	static const char *const extensions[IMAGE_KIND_COUNT] = { "cubin", "ptx",    "ltoir",
								  "ptx",   "tileir", "bin" };
	SCOPED(window_deinit) struct window window = { .source = file->source };
	SCOPED(index_deinit) struct index labels = { 0 };

	each_image(image, container) {
		struct label label = image_label(image);
		bool readable = payload_is_readable(image),
		     repeated = !index_add(&labels, label.text, strlen(label.text), NULL);
		struct reader bytes;

		if (extraction->failure || image->damaged ||
		    (!readable && image->grouped && image->place.skip))
			continue;
		if (file_add_problem(
			    file,
			    error_at_image(readable ? payload_whole(unpacker, image, &bytes) :
						      window_view(&window, image->place.offset,
								  image->place.packed_size, &bytes),
					   container, image)))
			continue;

		AUTO(free) char *name = memory_printf(
			"%s.%td%s.%s.%s%s", stem, container - file->containers.at + 1,
			repeated ? label_printf("-%td", image - container->images + 1).text : "",
			label.text, extensions[image->kind], readable ? "" : ".packed");
		extraction->failure = error_at(write_file(extraction, name, bytes), "%s/%s",
					       extraction->folder, name);
		if (!extraction->failure)
			record(extraction, name, file, container, image, bytes.size);
	}
}

static void extract_file(struct extraction *extraction, struct file *file)
{
	if (file_add_problem(file, file->source ? NULL : error_no_source()) ||
	    !succeeded(inspect_check_ratio(file)))
		return;

	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(file->source);
	AUTO(free) char *stem = stem_of(extraction, file);
	vec_each(container, &file->containers)
		extract_container(extraction, &unpacker, file, container, stem);
}

static void report(struct extraction *extraction)
{
	struct page *page = &extraction->run->page;

	if (page->format == OUTPUT_JSON) {
		json_t *document = store_document();

		store_set(document, "images", TAKE(extraction->written));
		store_print(document, stdout);
	} else if (page->format == OUTPUT_TSV) {
		table_flush(&extraction->table, page);
	} else {
		page_say(page, "Wrote %s (%s) to %s",
			 words_counted(extraction->count, "image").text,
			 words_size(extraction->size).text, extraction->folder);
		if (extraction->left_packed)
			page_say(
				page,
				"The *.packed files (%s) are as they were stored: obfuscated, or compressed in an unknown way.",
				words_count(extraction->left_packed).text);
	}
}

/* The output's directory is never scanned, lest what is written be read again. */
static struct error *check_apart(const struct root_list *roots, const char *folder)
{
	struct stat output, input;

	if (stat(folder, &output))
		return NULL;
	vec_each(root, &roots->roots)
		if (!stat(root->path, &input) && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return error_new(ERROR_USAGE,
					 "%s is to be scanned, so -o needs another directory",
					 root->path);
	return NULL;
}

struct error *command_extract(struct run *run)
{
	struct extraction extraction = { .run = run,
					 .folder = option_value(run->options, OPTION_OUTPUT) };

	if (!extraction.folder)
		return error_new(ERROR_USAGE, "name the directory to write into with -o DIR");
	TRY(run_gather_roots(run));
	TRY(check_apart(&run->roots, extraction.folder));
	TRY(open_folder(extraction.folder, &extraction.fd));
	run->roots.excluded_folder = extraction.folder;
	extraction.written = json_array();
	table_headings(&extraction.table, "output|path|container_number|arch|unpacked_size");
	for (run_start(run, DEPTH_VERDICT); !extraction.failure && run_next(run);)
		if (run->assessed && run->assessment.file->containers.count)
			extract_file(&extraction, run->assessment.file);
	report(&extraction);

	close(extraction.fd);
	json_decref(extraction.written);
	table_deinit(&extraction.table);
	index_deinit(&extraction.names);
	vec_deinit(&extraction.name_uses);
	return extraction.failure;
}
