/* What a file is, by its first bytes. A name never decides that; it can only show up a file that is
 * not what it should be. */
#pragma once

#include "base/source.h"
#include "base/text.h"

#define HEAD_SIZE (4 * KIB)
/* How far comments may run before a PTX file's first directive. */
#define LONG_HEAD_SIZE MIB

enum content {
	CONTENT_OTHER,
	CONTENT_ELF,
	CONTENT_PE,
	CONTENT_FATBIN,
	CONTENT_CUBIN,
	CONTENT_PTX,
	CONTENT_COMMENTS, /* the head is all comments, and PTX could follow */
	CONTENT_STATIC_ARCHIVE,
	CONTENT_THIN_ARCHIVE,
	CONTENT_ARCHIVE, /* of a format in format.h */
	CONTENT_FOREIGN_ARCHIVE,
	CONTENT_REPORT,
	CONTENT_RECORD, /* of an installed package, which its path tells */
	CONTENT_LAYOUT, /* see layout.h */
};

struct magic {
	size_t at;
	const char *bytes; /* NULL ends a list */
	size_t size;
};

#define MAGIC(at, bytes)                     \
	{                                    \
		at, bytes, sizeof(bytes) - 1 \
	}

static inline bool magic_matches(const struct magic *magic, struct reader head)
{
	return reader_has(head, magic->at, magic->bytes, magic->size);
}

/* Whether the head is the magic number's start, and ends within it. */
static inline bool magic_is_cut(const struct magic *magic, struct reader head)
{
	return !magic->at && head.size < magic->size &&
	       reader_has(head, 0, magic->bytes, head.size);
}

enum content content_of(struct reader head);

/* Whether a file of this content is scanned when it is only come across. */
bool content_may_hold_code(enum content content);

/* For content that we do not read: an error if it is a foreign archive, the stump of a known
 * format, or not what its name says. */
MUST_CHECK struct error *content_check_other(const char *path, struct reader head, bool named);
/* Whether what lies at the end of a file with this start could be a zip file or an installer's
 * payload. */
bool content_may_have_payload(const char *path, struct reader head, uint64_t size);
/* Fails for a script with a packed payload after it, such as a .run file. */
MUST_CHECK struct error *content_check_installer(const struct source *source, struct reader head);
/* Whether the name is that of an archive. */
bool content_name_is_archive(const char *path);
/* Whether the name is one by which a loader could ask for a library. */
bool content_name_is_library(const char *path);
/* Whether the name is that of a library or image. */
bool content_name_is_binary(const char *path);
