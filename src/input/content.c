#include "input/content.h"

#include "base/elf.h"
#include "base/path.h"
#include "fatbin/container.h"
#include "fatbin/cubin.h"
#include "fatbin/loose.h"
#include "fatbin/ptx.h"
#include "host/host.h"
#include "input/format.h"

/* The first match stands. */
static const struct {
	struct magic magic;
	enum content content;
} magics[] = {
	{ MAGIC(0, ELFMAG), CONTENT_ELF },
	{ MAGIC(0, "MZ\x90\0"),
	  CONTENT_PE }, /* as linkers start one; host_pe_matches knows the rest */
	{ MAGIC(0, CONTAINER_MAGIC), CONTENT_FATBIN },
	{ MAGIC(0, "!<arch>\n"), CONTENT_STATIC_ARCHIVE },
	{ MAGIC(0, "!<thin>\n"), CONTENT_THIN_ARCHIVE },
	{ MAGIC(0, "7z\xbc\xaf\x27\x1c"), CONTENT_FOREIGN_ARCHIVE },
	{ MAGIC(0, "Rar!\x1a\x07"), CONTENT_FOREIGN_ARCHIVE },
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
	if (!elf_matches(head) && format_of(head))
		return CONTENT_ARCHIVE;
	for (size_t i = 0; i < COUNT_OF(magics); i++)
		if (magic_matches(&magics[i].magic, head))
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

bool content_name_is_library(const char *path)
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

	return content_name_is_library(path) || has_any_ending(path, endings);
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

static struct error *check_stump(struct reader head)
{
	bool is_cut = format_magic_is_cut(head);

	if (!head.size)
		return error_new(ERROR_TRUNCATED, "it is empty");
	for (size_t i = 0; i < COUNT_OF(magics); i++)
		is_cut |= magic_is_cut(&magics[i].magic, head);
	if (!is_cut)
		return NULL;
	return error_new(ERROR_TRUNCATED,
			 "cut short: it ends within its magic number, after %zu byte%s", head.size,
			 plural(head.size));
}

static const char *const package_endings[] = { ".whl", ".conda", NULL };
static const char *const archive_endings[] = { ".tar.bz2",  ".tar.gz", ".tar.xz", ".tar.zst",
					       ".tar.lzma", ".tgz",    ".zip",	  ".jar",
					       ".deb",	    ".rpm",    ".sif",	  ".sqsh",
					       NULL };

bool content_name_is_archive(const char *path)
{
	return has_any_ending(path, package_endings) || has_any_ending(path, archive_endings);
}

struct error *content_check_other(const char *path, struct reader head, bool named)
{
	static const char *const others[] = { ".tar", ".ptx", NULL };
	bool is_code = content_name_is_binary(path),
	     is_archive = has_any_ending(path, archive_endings);
	bool must_be_known =
		has_any_ending(path, package_endings) ||
		(content_name_is_library(path) && !is_text(head) && !is_other_systems(head)) ||
		(named && (is_archive || has_any_ending(path, others) ||
			   (is_code && !is_linker_script(head))));

	if (content_of(head) == CONTENT_FOREIGN_ARCHIVE)
		return error_new(ERROR_UNSUPPORTED,
				 "fatscan does not read 7z or RAR; unpack it first");
	if (named)
		TRY(check_stump(head));
	/* Some Windows wheels hold an empty file of their own name, which pip then installs. */
	if (!head.size && has_any_ending(path, package_endings) &&
	    (strstr(path, ".whl!") || path_has_folder(path, "site-packages")))
		return NULL;
	/* Test suites keep empty files under every name but a library's. */
	if (placeholder_in(head) &&
	    (must_be_known || (head.size ? is_code || is_archive : content_name_is_library(path))))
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

bool content_may_have_payload(const char *path, struct reader head, uint64_t size)
{
	if (content_name_is_archive(path))
		return true;
	return reader_has_literal(head, 0, "#!") && (size > head.size || !is_text(head));
}

struct error *content_check_installer(const struct source *source, struct reader head)
{
	SCOPED(window_deinit) struct window window = { .source = source };
	struct reader tail;

	if (!reader_has_literal(head, 0, "#!"))
		return NULL;
	TRY(window_peek(&window, source->size - MIN(source->size, HEAD_SIZE), HEAD_SIZE, &tail));
	if (is_text(tail))
		return NULL;
	return error_new(
		ERROR_UNSUPPORTED,
		"it is a script with a packed payload, which fatscan does not run; unpack it first");
}
