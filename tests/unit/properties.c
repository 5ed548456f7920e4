/* Seeded properties of the readers. */
#include <glob.h>
#include <inttypes.h>

#include "../fuzz/targets.h"
#include "audit/size.h"
#include "fatbin/kernels.h"
#include "result/build.h"
#include "scan/file.h"
#include "test.h"

#define PICK(seed, array) (array)[random_below(seed, COUNT_OF(array))]

/* @ret_facts is what facts_of() should give. */
static void invent(uint64_t *seed, struct text *ret_words, struct text *ret_facts)
{
	static const char *const archs[] = { "50", "75", "80", "90a", "100f", "120" };
	static const char *const toolkits[] = { "9.2", "11.8", "12.4", "13.2" };
	static const char *const codecs[] = { "raw", "lz4", "zstd" };
	static const char *const isas[] = { "6.2", "7.5", "8.8" };

	for (unsigned left = 1 + random_below(seed, 5); left--;) {
		unsigned kernel = random_below(seed, 1000);

		text_printf(ret_words, "kernel=k%u", kernel);
		for (unsigned images = 1 + random_below(seed, 6); images--;) {
			bool sass = random_below(seed, 2);
			unsigned codec = random_below(seed, 3);
			const char *version = sass ? PICK(seed, toolkits) : PICK(seed, isas);
			struct label image = label_printf("%s_%s@%s", sass ? "sm" : "compute",
							  PICK(seed, archs), version);

			text_printf(ret_words, " padding=%u %s %s",
				    random_below(seed, 20) ? 0 : random_below(seed, 400000),
				    codecs[codec], image.text);
			text_printf(ret_facts, "%s %s ", codec_names[codec], image.text);
		}
		text_printf(ret_words, left ? " | " : " ");
		text_printf(ret_facts, "k%u\n", kernel);
	}
}

static void facts_of(struct file *file, struct text *ret)
{
	kernels_load(file, OF_EVERY_IMAGE, NULL, NULL, NULL);
	vec_each(container, &file->containers) {
		each_image(image, container)
			text_printf(ret, "%s %s@%s ", codec_names[image->codec],
				    image_label(image).text,
				    version_label(image->kind == IMAGE_SASS ? image->toolkit :
									      image->ptx_isa)
					    .text);
		for (size_t i = 0; container->kernels && i < container->kernels->count; i++)
			text_printf(ret, "%s\n", container->kernels->symbols[i]);
	}
	vec_each(problem, &file->problems)
		text_printf(ret, "%s\n", problem->message);
}

static void assert_bytes_add_up(struct file *file, uint64_t size)
{
	const struct inventory inventory = { .files = { &file, 1 } };
	const target_list no_targets = { 0 };
	SCOPED(stacks_deinit) struct stacks stacks = { 0 };

	size_read_bytes(&(struct size_options){ .by = SIZE_BY_KERNEL }, file, NULL);
	stacks_init(&stacks, &inventory, &no_targets, &(struct stack_options){ 0 });
	for (enum size_by by = 0; by < SIZE_BY_COUNT; by++) {
		SCOPED(sizes_deinit) struct sizes sizes = { 0 };
		uint64_t total = 0;

		sizes_init(&sizes, by, &stacks);
		vec_each(row, &sizes.rows) {
			assert_in_range(row->stored_size, 0, size);
			total += row->stored_size;
		}
		assert_int_equal(total, size);
	}
}

static void check_round_trip(uint64_t seed, size_t junk_size, unsigned jobs)
{
	SCOPED(text_deinit) struct text words = { 0 };
	SCOPED(text_deinit) struct text bytes = { 0 };
	SCOPED(text_deinit) struct text expected = { 0 };
	SCOPED(text_deinit) struct text found = { 0 };
	AUTO(free) char *junk = memory_zeroed(junk_size + 1, 1);

	for (size_t i = 0; i < junk_size; i++)
		junk[i] = (char)random_below(&seed, 256);
	invent(&seed, &words, &expected);
	text_add(&bytes, junk, junk_size);
	write_containers(words.data, &bytes);

	AUTO(file_free) struct file *file = scan_bytes(bytes.data, bytes.size, jobs);
	facts_of(file, &found);
	assert_string_equal(text_string(&found), expected.data);
	assert_bytes_add_up(file, bytes.size - junk_size);
}

TEST(what_is_written_is_read_back_and_its_bytes_add_up)
{
	for (uint64_t seed = 0; seed < 300; seed++)
		check_round_trip(seed, 0, 1 + seed % 4);
}

/* The sweep reads 2 KiB at first, and shares out stretches of 4 MiB. */
TEST(the_sweep_finds_containers_across_its_boundaries)
{
	for (size_t back = 0; back < 80; back++)
		check_round_trip(back, 2 * KIB - back, 1);
	for (size_t back = 0; back < 200; back = back * 3 + 1)
		check_round_trip(back, 4 * MIB - back, 3);
}

static void describe_sizes(struct reader bytes, bool while_inspecting, struct text *ret)
{
	const struct scan_options options = { .sizes_kernels = while_inspecting };
	SCOPED(item_deinit)
	struct item item = { .path = memory_string("input"),
			     .content = content_of(bytes),
			     .bytes.source = source_new_memory(bytes.data, bytes.size) };
	AUTO(file_free) struct file *file = scan_item(&item, &options, NULL);

	size_read_bytes(&(struct size_options){ .by = SIZE_BY_KERNEL }, file, NULL);
	vec_each(row, &file->measured.kernels)
		text_printf(ret, "%s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", row->name,
			    row->instances, row->stored_size, row->unpacked_size, row->duplicates);
	facts_of(file, ret);
}

static void assert_sized_alike(const struct text *bytes)
{
	SCOPED(text_deinit) struct text early = { 0 };
	SCOPED(text_deinit) struct text late = { 0 };

	describe_sizes(reader_of(bytes->data, bytes->size), true, &early);
	describe_sizes(reader_of(bytes->data, bytes->size), false, &late);
	assert_string_equal(text_string(&early), text_string(&late));
}

TEST(kernels_are_sized_alike_during_the_inspection_and_after_it)
{
	uint64_t seed = 1;
	glob_t paths;

	assert_int_equal(glob("testdata/{nvcc,recreated,sizes}/*", GLOB_BRACE, NULL, &paths), 0);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		SCOPED(text_deinit) struct text bytes = { 0 };

		read_whole(paths.gl_pathv[i], &bytes);
		for (unsigned damaged_bytes = 0; damaged_bytes < 20; damaged_bytes++) {
			assert_sized_alike(&bytes);
			bytes.data[random_below(&seed, (unsigned)bytes.size)] ^= 0x55;
		}
	}
	globfree(&paths);
}

/* The second image is unpacked into huge pages, and the third outgrows those. */
TEST(images_of_many_megabytes_are_read_back)
{
	static const char *const codecs[] = { "lz4", "zstd" };

	for (size_t i = 0; i < COUNT_OF(codecs); i++) {
		SCOPED(text_deinit) struct text bytes = { 0 };

		write_containers(
			label_printf(
				"kernel=k %s sm_75 padding=3000000 sm_80 padding=7000000 sm_90",
				codecs[i])
				.text,
			&bytes);
		assert_sized_alike(&bytes);

		AUTO(file_free) struct file *file = scan_bytes(bytes.data, bytes.size, 1);
		assert_bytes_add_up(file, bytes.size);
		assert_int_equal(file->problems.count, 0);
		assert_int_equal(file->measured.kernels.count, 1);
	}
}

/* A text that is cut between two statements, or within its opening comment, shows no sign of it. */
static bool cut_can_be_told(const char *path)
{
	return !ends_with(path, ".ptx");
}

TEST(every_truncation_of_every_fixture_is_reported)
{
	glob_t paths;

	assert_int_equal(glob("testdata/{nvcc,recreated}/*", GLOB_BRACE, NULL, &paths), 0);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		SCOPED(text_deinit) struct text bytes = { 0 };

		read_whole(paths.gl_pathv[i], &bytes);
		for (size_t size = bytes.size + 1; cut_can_be_told(paths.gl_pathv[i]) && size--;) {
			AUTO(file_free) struct file *file = scan_bytes(bytes.data, size, 1);

			/* Eight bytes are a whole static library with no members. */
			if (!file->problems.count != (size == bytes.size) &&
			    !(size == 8 && *bytes.data == '!'))
				fail_msg("%s, %zu of %zu bytes: %zu problems", paths.gl_pathv[i],
					 size, bytes.size, file->problems.count);
		}
	}
	globfree(&paths);
}

TEST(ptx_that_is_cut_within_a_kernel_is_reported)
{
	SCOPED(text_deinit) struct text text = { 0 };

	read_whole("testdata/nvcc/add-12.4.ptx", &text);

	size_t start = (size_t)(strstr(text.data, ".visible") - text.data);
	for (size_t size = start + 1; text.data[size - 1] != '}'; size++) {
		AUTO(file_free) struct file *file = scan_bytes(text.data, size, 1);

		assert_int_equal(file->problems.count, 1);
	}
}

TEST(a_search_by_any_byte_finds_what_a_plain_one_does)
{
	static const char text[] = "abab";
	uint64_t seed = 1;
	size_t found = 0;
	char bytes[24];

	for (int round = 0; round < 5000; round++) {
		struct reader reader = reader_of(bytes, random_below(&seed, sizeof(bytes) + 1));
		size_t from = random_below(&seed, sizeof(bytes) + 2);

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = text[random_below(&seed, 2)];

		size_t expected = reader_find_literal(reader, from, text);
		for (size_t rare = 0; rare < strlen(text); rare++)
			assert_int_equal(
				reader_find_by_rare_byte(reader, from, text, strlen(text), rare),
				expected);
		found += expected != NOT_FOUND;
	}
	assert_true(found > 500);
}

/* The targets abort where one of their invariants breaks. */
TEST(fuzz_findings_and_mutated_fixtures_are_survived)
{
	uint64_t seed = 1;
	size_t runs = 0;
	glob_t paths;

	assert_int_equal(glob("testdata/{fuzz/*,nvcc,recreated,machines,stored/*}/*", GLOB_BRACE,
			      NULL, &paths),
			 0);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		SCOPED(text_deinit) struct text bytes = { 0 };

		read_whole(paths.gl_pathv[i], &bytes);
		for (int round = 0; round < 4; round++) {
			for (const struct fuzz_target *target = fuzz_targets; target->name;
			     target++, runs++)
				target->run(reader_of(bytes.data, bytes.size));
			for (int flips = 0; flips < 8; flips++)
				bytes.data[random_below(&seed, (uint32_t)bytes.size)] =
					(char)random_below(&seed, 256);
		}
	}
	assert_true(runs > 1000);
	globfree(&paths);
}
