#include "input/content.h"

#include "base/elf.h"
#include "fatbin/container.h"
#include "fatbin/cubin.h"
#include "fatbin/loose.h"
#include "fatbin/ptx.h"
#include "host/host.h"

#define MAGIC(at, bytes, content)                     \
	{                                             \
		at, bytes, sizeof(bytes) - 1, content \
	}

/* The first match stands. */
static const struct {
	size_t at;
	const char *bytes;
	size_t size;
	enum content content;
} magics[] = {
	MAGIC(0, ELFMAG, CONTENT_ELF),
	MAGIC(0, CONTAINER_MAGIC, CONTENT_FATBIN),
	MAGIC(0, "!<arch>\ndebian-binary", CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, "!<arch>\n", CONTENT_STATIC_ARCHIVE),
	MAGIC(0, "!<thin>\n", CONTENT_THIN_ARCHIVE),
	MAGIC(0, "PK\3\4", CONTENT_ZIP),
	MAGIC(257, "ustar\0", CONTENT_SERIAL_ARCHIVE),
	MAGIC(257, "ustar  \0", CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, "\x1f\x8b\x08", CONTENT_SERIAL_ARCHIVE),
	MAGIC(4, "1AY&SY", CONTENT_SERIAL_ARCHIVE), /* bzip2 */
	MAGIC(0, "\3757zXZ\0", CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, ZSTD_MAGIC, CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, "\x50\x2a\x4d\x18", CONTENT_SERIAL_ARCHIVE), /* zstd, as pzstd writes it */
	MAGIC(0, "\x04\x22\x4d\x18", CONTENT_SERIAL_ARCHIVE), /* lz4 */
	MAGIC(0, "LZIP\1", CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, "\xed\xab\xee\xdb", CONTENT_SERIAL_ARCHIVE), /* rpm */
	MAGIC(0, "0707010", CONTENT_SERIAL_ARCHIVE), /* cpio */
	MAGIC(0, "7z\xbc\xaf\x27\x1c", CONTENT_FOREIGN_ARCHIVE),
	MAGIC(0, "Rar!\x1a\x07", CONTENT_FOREIGN_ARCHIVE),
	MAGIC(0, "hsqs", CONTENT_FOREIGN_ARCHIVE),
	MAGIC(32, "SIF_MAGIC", CONTENT_FOREIGN_ARCHIVE),
};

static bool is_report(struct reader head)
{
	size_t at = reader_has_literal(head, 0, "\xef\xbb\xbf") ? 3 : 0;

	while (is_space(reader_u8(head, at)))
		at++;
	/* The second key leads once a tool has sorted them. */
	return reader_u8(head, at) == '{' &&
	       (reader_find_literal(head, 0, "\"schema\"") != NOT_FOUND ||
		reader_find_literal(head, 0, "\"examined\"") != NOT_FOUND);
}

enum content content_of(struct reader head)
{
	if (cubin_matches(head))
		return CONTENT_CUBIN;
	for (size_t i = 0; i < COUNT_OF(magics); i++)
		if (reader_has(head, magics[i].at, magics[i].bytes, magics[i].size))
			return magics[i].content;
	if (host_pe_matches(head))
		return CONTENT_PE;
	if (ptx_matches(head))
		return CONTENT_PTX;
	if (is_report(head))
		return CONTENT_REPORT;
	return head.size >= HEAD_SIZE && ptx_could_follow(head) ? CONTENT_COMMENTS : CONTENT_OTHER;
}

bool content_may_hold_code(enum content content)
{
	return content != CONTENT_OTHER && content != CONTENT_FOREIGN_ARCHIVE &&
	       content != CONTENT_REPORT;
}

static bool has_any_ending(const char *path, const char *const *endings)
{
	while (*endings && !ends_with(path, *endings))
		endings++;
	return *endings;
}

bool content_name_is_binary(const char *path)
{
	static const char *const endings[] = { ".so",  ".o",	 ".a",	    ".dll", ".pyd",
					       ".exe", ".cubin", ".fatbin", NULL };

	return has_any_ending(path, endings) || strstr(base_name(path), ".so.");
}

struct error *content_check_other(const char *path, struct reader head, bool named)
{
	static const char *const packages[] = { ".whl", ".conda", NULL };
	static const char *const others[] = { ".tar",	  ".tar.bz2", ".tar.gz", ".tar.xz",
					      ".tar.zst", ".tgz",     ".zip",	 ".jar",
					      ".deb",	  ".rpm",     ".cubin",	 ".fatbin",
					      ".ptx",	  NULL };

	if (named && !head.size)
		return error_new(ERROR_TRUNCATED, "it is empty");
	for (size_t i = 0; named && i < COUNT_OF(magics); i++)
		if (!magics[i].at && head.size < magics[i].size &&
		    reader_has(head, 0, magics[i].bytes, head.size))
			return error_new(
				ERROR_TRUNCATED,
				"cut short: it ends within its magic number, after %zu byte%s",
				head.size, plural(head.size));

	/* A ".so" can be a linker script, which is text. */
	bool is_binary = reader_string(head, 0).size < head.size;
	if (has_any_ending(path, packages) ||
	    (named &&
	     (has_any_ending(path, others) || (is_binary && content_name_is_binary(path)))))
		return error_new(
			ERROR_DAMAGED,
			"not what its name says: it starts with %s, which is no format that fatscan knows",
			is_binary ? label_printf("0x%08x", be32toh(reader_u32(head, 0))).text :
			head.size ? "text" :
				    "nothing");
	return NULL;
}
