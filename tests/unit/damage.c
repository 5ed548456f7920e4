/* Damage is reported, and costs only what it touches. */
#include "test.h"

#define FIRST_ENTRY 16

/* Writes the containers, overwrites @size bytes at @at, and gives the inventory. */
static struct label patched(const char *words, size_t at, uint64_t value, size_t size)
{
	SCOPED(text_deinit) struct text bytes = { 0 };

	write_containers(words, &bytes);
	memcpy(bytes.data + at, &value, size);

	AUTO(file_free) struct file *file = scan_bytes(bytes.data, bytes.size, 1);
	AUTO(free) char *inventory = inventory_words(file);
	return label_printf("%s", inventory);
}

static size_t size_of(const char *words)
{
	SCOPED(text_deinit) struct text bytes = { 0 };

	write_containers(words, &bytes);
	return bytes.size;
}

TEST(a_bad_entry_keeps_earlier_entries_and_later_containers)
{
	size_t second = size_of("sm_80");

	assert_string_equal(patched("sm_80 sm_86 | sm_90", second + 8, UINT64_MAX, 8).text,
			    "sm_80 | sm_90; damaged");
	assert_string_equal(patched("sm_80 sm_86 | sm_90", second + 4, 0, 4).text,
			    "sm_80 | sm_90; damaged");
}

TEST(a_bad_container_header_loses_that_container)
{
	size_t second = size_of("sm_80");

	assert_string_equal(patched("sm_80 | sm_86 | sm_90", second, 0x1234, 4).text,
			    "sm_80 | sm_90; damaged");
	assert_string_equal(patched("sm_80 | sm_86 | sm_90", second + 4, 2, 2).text,
			    "sm_80 | sm_90; unsupported");
	assert_string_equal(patched("sm_80", 8, UINT64_MAX, 8).text, "sm_80; truncated");
}

TEST(a_bad_payload_is_a_problem)
{
	assert_string_equal(patched("sm_80", FIRST_ENTRY + 64, 0, 4).text, "sm_80; damaged");
	assert_string_equal(patched("zstd sm_80", FIRST_ENTRY + 64, 0, 4).text, "sm_80; damaged");
	assert_string_equal(patched("lz4 compute_80", FIRST_ENTRY + 64, UINT64_MAX, 8).text,
			    "compute_80; damaged");
	assert_string_equal(patched("lz4 claim=5000 sm_80", 0, 0, 0).text, "sm_80; damaged");
	assert_string_equal(patched("zstd claim=5000 sm_80", 0, 0, 0).text, "sm_80; damaged");
}

TEST(absurd_sizes_are_refused)
{
	assert_string_equal(patched("zstd claim=999999999999 sm_80", 0, 0, 0).text, "sm_80; limit");
	assert_string_equal(patched("zstd claim=18446744073709551615 sm_80", 0, 0, 0).text,
			    "damaged");
}

TEST(damage_makes_the_verdict_unknown)
{
	assert_string_equal(verdict_words("sm_80 | lz4 claim=5000 sm_90", "a100").text,
			    "unknown damaged");
}

TEST(an_unknown_kind_is_listed_with_its_number)
{
	assert_string_equal(patched("odd_80 sm_80", 0, 0, 0).text, "kind_0x20 sm_80");
}

TEST(an_empty_container_is_sound)
{
	assert_string_equal(patched("sm_80 | | sm_90", 0, 0, 0).text, "sm_80 | | sm_90");
}
