#include "test.h"

#include "scan/scanner.h"
#include "target/parse.h"

void assert_ok(struct error *error)
{
	assert_string_equal(error ? error->message : "", "");
}

void read_whole(const char *path, struct text *ret)
{
	AUTO(source_free) struct source *source = NULL;
	struct reader bytes;

	assert_ok(source_open(path, &source));

	SCOPED(window_deinit) struct window window = { .source = source };
	assert_ok(window_view(&window, 0, source->size, &bytes));
	text_add(ret, bytes.data, bytes.size);
}

bool next_row(char **rest, char **cells, size_t count)
{
	char *line;

	do
		line = strsep(rest, "\n");
	while (line && (!*line || *line == '#'));
	for (size_t i = 0; line && i < count; i++)
		cells[i] = i + 1 < count ? strsep(&line, "\t") : line;
	return line;
}

uint32_t random_below(uint64_t *seed, uint32_t limit)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*seed >> 33) % limit;
}

struct file *scan_bytes(const void *data, size_t size, unsigned jobs)
{
	SCOPED(root_list_deinit) struct root_list roots = { 0 };
	struct root *root = root_list_add(&roots, "input", REACH_NAMED);
	struct scan_result result;

	root->data = data;
	root->size = size;

	struct scanner *scanner =
		scanner_new(&roots, &(struct scan_options){ .depth = DEPTH_IMAGES, .jobs = jobs });
	assert_true(scanner_next(scanner, 0, &result));
	scanner_free(scanner);
	return result.file;
}

char *inventory_words(const struct file *file)
{
	struct text words = { 0 };

	text_add(&words, "", 0);
	vec_each(container, &file->containers) {
		if (container != file->containers.at)
			text_join(&words, " ", "|");
		each_image(image, container)
			text_join(&words, " ", "%s", image_label(image).text);
	}
	vec_each(problem, &file->problems)
		text_join(&words, "; ", "%s", error_kind_names[problem->kind]);
	return words.data;
}

struct file *library_of(const char *words)
{
	SCOPED(text_deinit) struct text bytes = { 0 };
	AUTO(free) char *copy = memory_string(words);
	const char *runtime = strstr(words, "runtime=");
	char *rest = copy;

	write_containers(words, &bytes);

	struct file *file = scan_bytes(bytes.data, bytes.size, 1);
	source_free(TAKE(file->source));
	file->format = strstr(words, "windows") ? FORMAT_PE : FORMAT_ELF;
	file->linked = true;
	if (runtime && skip_prefix(&runtime, "runtime=") &&
	    version_skip(&runtime, &file->runtime.version))
		file->runtime.linkage = strstr(words, "static") ? LINKAGE_STATIC : LINKAGE_SHARED;
	vec_each(container, &file->containers) {
		const char *own = strsep(&rest, "|");

		container->origin = strstr(own, "input")    ? ORIGIN_RELOCATABLE :
				    strstr(own, "stub")	    ? ORIGIN_LINK_STUB :
				    strstr(own, "embedded") ? ORIGIN_EMBEDDED :
							      ORIGIN_REGISTERED;
		container->device_link = strstr(own, "input") || strstr(own, "link");
		container->managed = strstr(own, "managed");
	}
	return file;
}

struct target target_of(const char *words)
{
	AUTO(free) char *copy = memory_string(words);
	struct variables variables = { 0 };
	struct target target;
	char *rest = copy;

	assert_ok(target_parse(strsep(&rest, " "), &target));
	while (rest)
		assert_ok(variables_set(&variables, strsep(&rest, " ")));
	variables_apply(&variables, &target.settings);
	return target;
}

struct label verdict_words(const char *library, const char *target_words)
{
	AUTO(file_free) struct file *file = library_of(library);
	SCOPED(text_deinit) struct text words = { 0 };
	struct target target = target_of(target_words);
	SCOPED(profile_deinit) struct profile profile;

	profile_init(&profile, file);

	struct verdict verdict = verdict_on(&profile, &target, NULL);
	struct load cause = verdict.cause;
	text_printf(&words, "%s", verdict_names[verdict.kind]);
	if (verdict.kind <= VERDICT_JIT)
		text_printf(
			&words, " %s",
			image_label(
				&(cause.input ? cause.input : verdict.culprit)->images[cause.image])
				.text);
	if (cause.status)
		text_printf(&words, " %d", cause.status);
	if (cause.reason)
		text_printf(&words, " %s", reason_names[cause.reason]);
	if (verdict.scope)
		text_printf(&words, " %s", scope_names[verdict.scope]);
	if (cause.assumption)
		text_printf(&words, " (%s)", assumption_names[cause.assumption]);
	return label_printf("%s", words.data);
}
