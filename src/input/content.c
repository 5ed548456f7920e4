#include "input/content.h"

#include "base/elf.h"
#include "fatbin/container.h"
#include "fatbin/cubin.h"
#include "fatbin/loose.h"
#include "fatbin/ptx.h"
#include "host/host.h"
#include "input/gzip.h"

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
	MAGIC(0, "MZ\x90\0", CONTENT_PE), /* as linkers start one; host_pe_matches knows the rest */
	MAGIC(0, CONTAINER_MAGIC, CONTENT_FATBIN),
	MAGIC(0, "!<arch>\ndebian-binary", CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, "!<arch>\n", CONTENT_STATIC_ARCHIVE),
	MAGIC(0, "!<thin>\n", CONTENT_THIN_ARCHIVE),
	MAGIC(0, "PK\3\4", CONTENT_ZIP),
	MAGIC(0, "PK\5\6", CONTENT_ZIP), /* with no members */
	MAGIC(257, "ustar\0", CONTENT_SERIAL_ARCHIVE),
	MAGIC(257, "ustar  \0", CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, GZIP_MAGIC, CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, "\x1f\x9d\x90", CONTENT_SERIAL_ARCHIVE), /* compress */
	MAGIC(4, "1AY&SY", CONTENT_SERIAL_ARCHIVE), /* bzip2 */
	MAGIC(0, "\3757zXZ\0", CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, ZSTD_MAGIC, CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, "\x50\x2a\x4d\x18", CONTENT_SERIAL_ARCHIVE), /* zstd, as pzstd writes it */
	MAGIC(0, "\x04\x22\x4d\x18", CONTENT_SERIAL_ARCHIVE), /* lz4 */
	MAGIC(0, "\x02\x21\x4c\x18", CONTENT_SERIAL_ARCHIVE), /* lz4 -l */
	MAGIC(0, "LZIP\1", CONTENT_SERIAL_ARCHIVE),
	MAGIC(0, "\xed\xab\xee\xdb", CONTENT_SERIAL_ARCHIVE), /* rpm */
	MAGIC(0, "0707010", CONTENT_SERIAL_ARCHIVE), /* cpio, in its new format and its old */
	MAGIC(0, "070707", CONTENT_SERIAL_ARCHIVE),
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

/* It has no magic number: these are the usual settings, and a size that is not stated. */
static bool is_lzma(struct reader head)
{
	return reader_has_literal(head, 0, "\x5d\0\0") && reader_u64(head, 5) == UINT64_MAX;
}

/* Python's zipapp puts one line before the zip file. */
static bool is_executable_zip(struct reader head)
{
	return reader_has_literal(head, 0, "#!") &&
	       reader_has_literal(reader_from(head, reader_find_literal(head, 0, "\n")), 1,
				  "PK\3\4");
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
	if (is_lzma(head))
		return CONTENT_SERIAL_ARCHIVE;
	if (is_executable_zip(head))
		return CONTENT_ZIP;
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

static bool names_shared_library(const char *path)
{
	static const char *const endings[] = { ".dll", ".pyd", NULL };

	for (const char *at = base_name(path); (at = strstr(at, ".so")); at++)
		if (!at[3 + strspn(at + 3, ".0123456789")])
			return true;
	return has_any_ending(path, endings);
}

bool content_name_is_binary(const char *path)
{
	static const char *const endings[] = {
		".o", ".obj", ".a", ".exe", ".cubin", ".fatbin", NULL
	};

	return names_shared_library(path) || has_any_ending(path, endings);
}

static bool is_text(struct reader head)
{
	return reader_string(head, 0).size == head.size;
}

/* What a failed download, checkout or write leaves in a file's place; NULL for anything else. */
static const char *placeholder_in(struct reader head)
{
	size_t zeros = 0;

	while (zeros < head.size && !reader_u8(head, zeros))
		zeros++;
	if (zeros == head.size)
		return zeros ? "starts with nothing but zeros" : "is empty";
	if (reader_has_literal(head, 0, "version https://git-lfs."))
		return "is a Git LFS pointer; \"git lfs pull\" fetches the file";
	return is_text(head) && reader_u8(head, 0) == '<' ? "is a web page" : NULL;
}

static bool is_linker_script(struct reader head)
{
	return is_text(head) && (reader_find_literal(head, 0, "INPUT") != NOT_FOUND ||
				 reader_find_literal(head, 0, "GROUP") != NOT_FOUND);
}

/* Mach-O, WebAssembly, and the "._" companions that macOS leaves. */
static bool is_other_systems(struct reader head)
{
	return reader_has_literal(head, 1, "\xfa\xed\xfe") ||
	       reader_has_literal(head, 0, "\xca\xfe\xba\xbe") ||
	       reader_has_literal(head, 0, "\0asm") || reader_has_literal(head, 0, "\0\5\x16\7");
}

static struct error *refuse_installer(void)
{
	return error_new(
		ERROR_UNSUPPORTED,
		"it is a script with a packed payload, which fatscan does not run; unpack it first");
}

static struct error *check_stump(struct reader head)
{
	if (!head.size)
		return error_new(ERROR_TRUNCATED, "it is empty");
	for (size_t i = 0; i < COUNT_OF(magics); i++)
		if (!magics[i].at && head.size < magics[i].size &&
		    reader_has(head, 0, magics[i].bytes, head.size))
			return error_new(
				ERROR_TRUNCATED,
				"cut short: it ends within its magic number, after %zu byte%s",
				head.size, plural(head.size));
	return NULL;
}

struct error *content_check_other(const char *path, struct reader head, bool named)
{
	static const char *const packages[] = { ".whl", ".conda", NULL };
	static const char *const archives[] = { ".tar.bz2",  ".tar.gz", ".tar.xz", ".tar.zst",
						".tar.lzma", ".tgz",	".zip",	   ".jar",
						".deb",	     ".rpm",	NULL };
	static const char *const others[] = { ".tar", ".ptx", NULL };
	bool is_code = content_name_is_binary(path), is_archive = has_any_ending(path, archives);
	bool must_be_known =
		has_any_ending(path, packages) ||
		(names_shared_library(path) && !is_text(head) && !is_other_systems(head)) ||
		(named && (is_archive || has_any_ending(path, others) ||
			   (is_code && !is_linker_script(head))));

	if (content_of(head) == CONTENT_FOREIGN_ARCHIVE)
		return error_new(
			ERROR_UNSUPPORTED,
			"fatscan does not read 7z, RAR, SquashFS or SIF; unpack or mount it first");
	if (named)
		TRY(check_stump(head));
	else if (ends_with(path, ".run") && reader_has_literal(head, 0, "#!") &&
		 reader_find_literal(head, 0, "akeself") != NOT_FOUND)
		return refuse_installer();
	/* Test suites keep empty files under every name but a library's. */
	if (placeholder_in(head) &&
	    (must_be_known || (head.size ? is_code || is_archive : names_shared_library(path))))
		return error_new(ERROR_DAMAGED, "not what its name says: it %s",
				 placeholder_in(head));
	if (must_be_known)
		return error_new(
			ERROR_DAMAGED,
			"not what its name says: it starts with %s, which is no format that fatscan knows",
			is_text(head) ? "text" :
					label_printf("0x%08x", be32toh(reader_u32(head, 0))).text);
	return NULL;
}

struct error *content_check_installer(struct reader head, struct reader tail)
{
	return reader_has_literal(head, 0, "#!") && !is_text(tail) ? refuse_installer() : NULL;
}
