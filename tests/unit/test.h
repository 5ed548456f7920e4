/* What the unit tests share. They run in the repository's root. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../writer/writer.h"
#include "base/reader.h"
#include "predict/verdict.h"

void test_register(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                     \
	static void name(void **state);                                \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		test_register(#name, name);                            \
	}                                                              \
	static void name(__attribute__((unused)) void **state)

#define assert_contains(text, part) (strstr(text, part) ? (void)0 : assert_string_equal(text, part))

/* Fails the test with the error's message, if there is one. */
void assert_ok(struct error *error);
void read_whole(const char *path, struct text *ret);
/* The next row of a table that is no comment, cut into @count cells. */
bool next_row(char **rest, char **cells, size_t count);
/* Seeded, and the same everywhere. */
uint32_t random_below(uint64_t *seed, uint32_t limit);

/* As a file that the user named. The bytes must outlast any reading of payloads. */
struct file *scan_bytes(const void *data, size_t size, unsigned jobs);
/* "sm_80 compute_80 | sm_90; truncated". The caller frees it. */
char *inventory_words(const struct file *file);

/*
 * A shared library with these containers (writer.h). A container is registered unless it has the
 * word "input", "link", "stub" or "embedded", and may be "managed". "runtime=X.Y" links the shared
 * runtime, and "static" and "windows" change that.
 */
struct file *library_of(const char *words);
/* "GPU@DRIVER [VARIABLE=VALUE]..." */
struct target target_of(const char *words);
/* "native sm_80", "fails 222 ptx-too-new process", "unknown damaged"; then "(ASSUMPTION)". */
struct label verdict_words(const char *library, const char *target);
