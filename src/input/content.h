/* What a file is, by its first bytes. A name never decides that; it can only show up a file that is
 * not what it should be. */
#pragma once

#include "base/error.h"
#include "base/reader.h"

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
	CONTENT_ZIP,
	CONTENT_SERIAL_ARCHIVE, /* read from front to back: tar, cpio, deb, rpm, or anything
				   compressed */
	CONTENT_FOREIGN_ARCHIVE,
	CONTENT_REPORT,
};

enum content content_of(struct reader head);

/* Whether a file of this content is scanned when it is only come across. */
bool content_may_hold_code(enum content content);

/* For content that we do not read: an error if it is a foreign archive, the stump of a known
 * format, or not what its name says. */
MUST_CHECK struct error *content_check_other(const char *path, struct reader head, bool named);
/* A script with a packed payload after it, such as a .run file. */
MUST_CHECK struct error *content_check_installer(struct reader head, struct reader tail);
/* Whether the name is that of a library or image. */
bool content_name_is_binary(const char *path);
