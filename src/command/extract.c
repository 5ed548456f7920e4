/* fatscan extract. Every name is made here, has no slash, and is opened within the one directory
 * without following links. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/job.h"
#include "fatbin/payload.h"
#include "scan/scanner.h"

#define PATIENCE_MS 200

struct extraction {
	struct job *job;
	const char *folder;
	int fd;
	struct index names;
	VEC(unsigned) name_uses;
	extracted_list written;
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
	struct arena *arena = &extraction->job->arena;

	*vec_push(&extraction->written) = (struct extracted){
		.output = arena_printf(arena, "%s/%s", extraction->folder, name),
		.path = arena_string(arena, file->path),
		.container = (size_t)(container - file->containers.at),
		.image = (size_t)(image - container->images),
		.arch = image_label(image),
		.size = size,
		.is_packed = !payload_is_readable(image),
	};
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
	if (!file->containers.count || !succeeded(inspect_check_ratio(file)))
		return;

	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(file->source);
	AUTO(free) char *stem = stem_of(extraction, file);
	vec_each(container, &file->containers)
		extract_container(extraction, &unpacker, file, container, stem);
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

/* Files are written as they come, so of an image, those of every layer are. */
static struct error *extract_all(struct extraction *extraction)
{
	struct job *job = extraction->job;
	struct scan_options options = job_scan_options(job);
	struct scanner *scanner = scanner_new(&job->roots, &options);
	struct scan_result result;
	size_t problem_count = 0;

	while (!extraction->failure &&
	       scanner_next(scanner, job->caller.goes_on ? PATIENCE_MS : 0, &result)) {
		if (result.is_report && result.file->place.reach == REACH_NAMED)
			file_add_problem(result.file, error_no_source());
		if (result.file) {
			extract_file(extraction, result.file);
			job_warn_of_problems(job, result.file, &problem_count);
		}
		scan_result_deinit(&result);
		if (!extraction->failure && !job_goes_on(job, scanner_examined(scanner)))
			extraction->failure = error_new(ERROR_UNREADABLE, "it was interrupted");
	}
	scanner_free(scanner);
	if (job->caller.has_read)
		job->caller.has_read(job->caller.context);
	job_warn_of_more_problems(job, problem_count);
	return extraction->failure;
}

struct error *command_extract(struct job *job)
{
	struct extraction extraction = { job, option_value(&job->options, OPTION_OUTPUT) };

	if (!extraction.folder)
		return error_new(ERROR_USAGE, "name the directory to write into with -o DIR");
	TRY(job_find_roots(job));
	TRY(check_apart(&job->roots, extraction.folder));
	TRY(open_folder(extraction.folder, &extraction.fd));
	job->roots.excluded_folder = extraction.folder;

	struct error *error = extract_all(&extraction);
	job_write(job, &(struct results){ .extracted = &extraction.written,
					  .folder = extraction.folder });
	close(extraction.fd);
	vec_deinit(&extraction.written);
	index_deinit(&extraction.names);
	vec_deinit(&extraction.name_uses);
	return error;
}
