/*
 * The formats that hold other files. Each is one file of this folder and one row of format.c, and
 * nest.c reads them all through this interface.
 */
#pragma once

#include "input/stream.h"

enum member_kind { MEMBER_FILE, MEMBER_FOLDER, MEMBER_SYMLINK, MEMBER_HARD_LINK, MEMBER_OTHER };

/* Its strings last until the next member is asked for. */
struct member {
	const char *name; /* NULL at the end */
	enum member_kind kind;
	const char *link; /* what a link leads to */
	bool is_whole_archive; /* a compressed file that is no archive has its contents as one
				  member */
	bool size_known;
	uint64_t size;
};

/* A file's bytes, in one of the two forms. */
struct bytes {
	struct source *source;
	struct stream *stream;
};

void bytes_deinit(struct bytes *bytes);

/* An archive or folder that is being read. */
struct archive_in {
	const struct format *format; /* open() may hand over to another */
	const char *path;
	struct bytes bytes; /* neither, for a folder */
	void *state;
	uint64_t *windows; /* for stream_new_unpacked(); NULL if its opener has counted them */
	const char *part; /* its own name, if it is a mere part of the package at `path` */
	bool is_layer; /* of a container image */
	bool is_broken; /* a member's error has left the rest unreadable */
	name_list variables; /* that a root file system sets outside its files */
	struct arena arena;
};

enum format_role {
	HOLDS_FILES,
	MAY_HOLD_LAYERS, /* or be one */
	IS_ROOT, /* a whole file system, whose links resolve within it */
};

struct format {
	const struct magic *magics;
	bool (*matches)(struct reader head); /* besides its magics; may be NULL */
	bool needs_source; /* it cannot be read from front to back */
	bool is_folder;
	enum format_role role;
	/* With an error it may still be open, for what can be saved: then `state` is set. */
	struct error *(*open)(struct archive_in *archive);
	/* After an error, no more members can be read. */
	struct error *(*next)(struct archive_in *archive, struct member *ret);
	/* The bytes of the member that came last. A stream is not yet started. */
	struct error *(*read)(struct archive_in *archive, struct bytes *ret);
	void (*close)(struct archive_in *archive);
	/* Whether a member is an archive that users do not think of as a package of its own. May be
	 * NULL. */
	bool (*is_part)(const char *name);
};

extern const struct format format_conda, format_zip, format_cut_zip, format_deb, format_ar,
	format_tar, format_squashfs, format_sif, format_root_folder, format_image_folder;

/* NULL if no format starts so. */
const struct format *format_of(struct reader head);
bool format_magic_is_cut(struct reader head);
/* For a file that starts as something else. @ret is NULL if no format ends so. */
MUST_CHECK struct error *format_by_end(const struct source *source, bool thoroughly,
				       const struct format **ret);
/* NULL for a folder that is only a folder. */
const struct format *format_of_folder(const char *path);
/* Whether a folder with an entry of this name is worth that question. */
bool format_marks_folder(const char *entry_name);

MUST_CHECK struct error *archive_in_open(struct archive_in *archive);
void archive_in_deinit(struct archive_in *archive);

/* For the formats that build on others. */
MUST_CHECK struct error *zip_is_at_end(const struct source *source, bool thoroughly, bool *ret);
bool folder_is_image(const char *path);
bool folder_is_root(const char *path);
