/*
 * The rules against what GPUs did. Each table's first line names the GPU, and perhaps the driver;
 * testdata/README.md describes them.
 */
#include <glob.h>

#include "predict/load.h"
#include "predict/profile.h"
#include "test.h"

#define MOST_COLUMNS 8

struct table {
	struct text text;
	char *rest;
	const char *on;
	char *headings[MOST_COLUMNS];
	size_t columns;
};

static void table_open(struct table *table, const char *path)
{
	char *heading;

	*table = (struct table){ 0 };
	read_whole(path, &table->text);
	table->rest = table->text.data;
	table->on = strsep(&table->rest, "\n");
	assert_true(skip_prefix(&table->on, "# on: "));
	assert_true(next_row(&table->rest, &heading, 1));
	while (heading && table->columns < MOST_COLUMNS)
		table->headings[table->columns++] = strsep(&heading, "\t");
}

/* Gives how many results the tables have. */
static size_t replay_all(const char *pattern, size_t (*replay_row)(const struct table *, char **))
{
	size_t count = 0;
	glob_t found;

	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct table table;

		table_open(&table, found.gl_pathv[i]);
		for (char *row[MOST_COLUMNS]; next_row(&table.rest, row, table.columns);)
			count += replay_row(&table, row);
		text_deinit(&table.text);
	}
	globfree(&found);
	return count;
}

/* "580 force" */
static struct target target_of_heading(const char *gpu, const char *heading)
{
	struct label driver = label_of(heading, strcspn(heading, " "));
	struct target target = target_of(label_printf("%s@%s", gpu, driver.text).text);

	target.settings.force_jit = strstr(heading, "force");
	target.settings.disable_jit = strstr(heading, "disable");
	return target;
}

/* The table has the codec after each image, and the writer wants it before. */
static struct file *container_of_images(const char *images)
{
	SCOPED(text_deinit) struct text words = { 0 };
	AUTO(free) char *copy = memory_string(images);

	for (char *rest = copy, *codec; (codec = strsep(&rest, " "));) {
		const char *image = strsep(&codec, "/");

		text_join(&words, " ", "%s %s", codec, image);
	}
	return library_of(words.data);
}

static size_t replay_selection(const struct table *table, char **row)
{
	AUTO(file_free) struct file *file = container_of_images(row[0]);
	size_t count = 0;

	for (size_t i = 1; i < table->columns; i++) {
		struct target target = target_of_heading(table->on, table->headings[i]);
		struct load load = load_container(file->containers.at, &target, false);
		struct label predicted = load_succeeds(load) ? label_printf("#%d", load.image + 1) :
							       label_printf("%d", load.status);

		if (same_text(row[i], "-"))
			continue;
		if (!same_text(predicted.text, row[i]))
			fail_msg("%s on %s, %s: predicted %s, saw %s", row[0], table->on,
				 table->headings[i], predicted.text, row[i]);
		count++;
	}
	return count;
}

TEST(each_random_container_ran_the_predicted_image_on_hardware)
{
	assert_in_range(replay_all("testdata/hardware/*/selection*.tsv", replay_selection), 4200,
			SIZE_MAX);
}

/* The bad libraries of the GPU kit. fatscan compiles no PTX, so one for another GPU stands for one
 * that is wrong. */
static const char *bad_library(const char *kind)
{
	static const char *const kinds[][2] = {
		{ "new-ptx", "sm_53 compute_50@9.9" },
		{ "bad-ptx", "sm_53 target=53a compute_50@6.0" },
		{ "no-image", "sm_53" },
		{ "no-kernel", "kernel= sm_53 compute_50@9.9" },
		{ "no-kernel-rdc", "kernel= input sm_53 compute_50@9.9 | link sm_53" },
		{ "managed-new-ptx", "managed sm_53 compute_50@9.9" },
		{ "managed-no-image", "managed sm_53" },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (same_text(kinds[i][0], kind))
			return kinds[i][1];
	fail_msg("%s is no kind of bad library", kind);
	return "";
}

static size_t replay_spread(const struct table *table, char **row)
{
	enum { RUNTIME, KIND, LOADING, OPENED, ALLOCATE, GOOD, BAD };
	struct label words = label_printf("runtime=%s %s", row[RUNTIME], bad_library(row[KIND]));
	AUTO(file_free) struct file *file = library_of(words.text);
	struct target target = target_of(table->on);
	SCOPED(profile_deinit) struct profile profile;

	target.settings.loading =
		same_text(row[LOADING], "EAGER") ? LOADING_EAGER : LOADING_DEFAULT;
	profile_init(&profile, file);

	struct verdict verdict = verdict_on(&profile, &target, NULL);
	bool spreads =
		verdict.scope == SCOPE_PROCESS || verdict.cause.reason == REASON_RUNTIME_TOO_NEW;
	struct label bad =
		profile.has_kernels ? label_printf("%d", verdict.cause.status) : label_printf("-");
	struct label name = label_printf("%s %s %s", row[RUNTIME], row[KIND], row[LOADING]);

	assert_string_equal(
		label_printf("%s: %d %s", name.text, spreads ? verdict.cause.status : 0, bad.text)
			.text,
		label_printf("%s: %s %s", name.text, row[ALLOCATE], row[BAD]).text);
	/* Some runtimes recover after the call that failed, but none fails a good library without
	 * that. */
	assert_true(spreads || same_text(row[GOOD], "0"));
	return 1;
}

TEST(a_bad_library_harmed_others_as_predicted_on_hardware)
{
	assert_in_range(replay_all("testdata/hardware/*/spread*.tsv", replay_spread), 252,
			SIZE_MAX);
}
