/*
 * A list of releases, as people paste one: pip freeze, pip list, requirements, conda's lists, a bug
 * report's version lines; or as the Python package has read it from a lock file.
 */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/index.h"
#include "model/marker.h"

#define MAX_PINS_TEXT (16 * MIB)
#define MAX_PINS 10000

/* All that the input says of which file is meant. What it does not say is NULL or empty. */
struct pin {
	const char *name;
	const char *version; /* with any local part, as in 2.6.0+cu124 */
	const char *specifiers; /* in place of a version, for what only a requirement brings */
	const char *extras; /* "cuda12,ci" */
	const char *conda_build; /* NULL for a wheel */
	const char *index; /* its own, by its address; or a conda channel */
	const char *url; /* of its file. It may hold a password, and is never shown */
	name_list hashes; /* SHA-256, of the files that it may be */
	bool is_direct; /* it comes from an address or a folder, and not from an index */
	bool is_pure; /* a lock shows it to be a small wheel for any platform */
};

struct pins {
	VEC(struct pin) all;
	struct index names;
	bool is_report; /* it lists only some packages, and may describe its machine */
	bool is_whole; /* as a lock is: an installer adds nothing */
	const char *index; /* in place of PyPI; "" under --no-index */
	name_list other_indexes; /* beside that, and the folders of --find-links */
	name_list index_options; /* all those, as pip takes them */
	struct label torch_build; /* "cu118" or "cpu", if a report's heading tells */
	bool torch_is_untagged; /* yet its version lacks the "+cu118" of PyTorch's own wheels */
	const char *torch_archs; /* "sm_70 sm_75", if torch's warning tells */
	const char *error; /* of CUDA's about loading code, if a report has one */
	const char *installer; /* "uv" or "pip" */
	struct project project; /* of a lock */
	struct platform platform; /* as given, or else as the text tells */
	struct arena arena;
};

/* @pins has only its platform set. A text that is no such list gives no pins, and no error.
 * @is_package: whether a word is the name of one with GPU code. */
MUST_CHECK struct error *pins_parse(const char *text,
				    bool (*is_package)(const void *context, const char *name),
				    const void *context, struct pins *pins);
/* The Python package's reply for a lock file. */
MUST_CHECK struct error *pins_of_lock(const json_t *reply, struct pins *pins);
void pins_deinit(struct pins *pins);

/* The rest is shared by the readers. */

struct pins_reader {
	struct pins *pins;
	bool (*is_package)(const void *context, const char *name);
	const void *context;
	unsigned line;
	name_list of_labels; /* a name and a version, in turn; a list's own lines outrank them */
	struct label cupy, cupy_build;
};

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define VERSION_LETTERS NAME_LETTERS "+!"

bool is_package_name(const char *word);
bool is_package_version(const char *word);
/* It copies the pin's texts. */
MUST_CHECK struct error *pins_add(struct pins_reader *reader, struct pin pin);
/* NULL if it has none of that name. */
struct pin *pins_find(const struct pins *pins, const char *name);
void pins_set_python(struct pins *pins, const char *version);
/* pip's report, "pip list --format json" or "conda list --json". */
bool pins_are_json(const char *text);
MUST_CHECK struct error *pins_read_json(struct pins_reader *reader, const char *text);
/* Tells whether the line is one of a bug report's, such as "PyTorch version: 2.6.0". */
bool pins_read_labelled(struct pins_reader *reader, const char *line, bool is_in_table);
MUST_CHECK struct error *pins_add_labelled(struct pins_reader *reader);
