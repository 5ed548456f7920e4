/* libarchive over one of our sources or streams, a member at a time. */
#pragma once

#include "input/stream.h"

enum archive_form {
	FORM_SERIAL,
	FORM_ZIP, /* through its central directory */
	FORM_CUT_ZIP, /* from the front, for one that has lost its directory */
	FORM_STATIC,
};

struct member {
	const char *name; /* NULL at the end; valid until the next call */
	bool is_file; /* not a folder, link or device */
	bool is_whole_archive; /* a compressed file that is no archive has its contents as one
				  member */
	bool is_encrypted;
	bool size_known;
	uint64_t size;
	uint64_t offset; /* of its bytes, in an uncompressed archive */
};

struct archive_reader {
	struct archive *archive;
	size_t members_read;
	struct window window;
	uint64_t position;
	size_t read_size;
	struct stream *stream;
	struct gzip *gzip;
	char *name;
};

/* Reads @source or else @stream, and borrows it. */
MUST_CHECK struct error *archive_reader_open(enum archive_form form, const struct source *source,
					     struct stream *stream, struct archive_reader **ret);
/* After an error, no more members can be read. */
MUST_CHECK struct error *archive_reader_next(struct archive_reader *reader, struct member *ret);
void archive_reader_free(struct archive_reader *reader);
DEFINE_AUTO(archive_reader_free)
