/*
 * A record holds the facts of one package file, and is judged by the same code as the file. It is
 * one line of JSON; fatscan-json(5) describes it.
 */
#pragma once

#include "model/marker.h"
#include "stack/stack.h"
#include "store/links.h"

struct record {
	const char *name; /* normalised */
	const char *version;
	bool uses_gpu; /* by code of its own; NVIDIA's libraries only serve such code */
	bool is_built_in;
	size_t order; /* in which the catalog has come by it */
	struct reader line;

	/* These are there once it is loaded. */
	struct package *package; /* its path is the package file's name */
	VEC(struct file *) files;
	const char *platform; /* "linux-x86-64"; NULL for a package without binaries */
	name_list pythons, platforms; /* that the release has files for; empty for any */
	unsigned glibc; /* the oldest that it installs on; or 0 */
	/* Of the files that it speaks for, which differ only in their Python. Either may be empty.
	 */
	name_list hashes; /* how each one's SHA-256 starts */
	name_list builds; /* conda's build strings */
	const struct record *plain, *next_declared; /* a declared build's own source, and the chain
						       of those made from one */
};

/* "linux-x86-64", "windows-x86-64" */
struct label platform_name(const struct platform *platform);

/* Linux, on Arm if every target is such a machine. @python may be NULL. */
struct platform platform_of_targets(const target_list *targets, const char *python);

MUST_CHECK struct error *record_load(struct record *record);
/* Whether an installer there would take this very file, or its like for another Python. It must be
 * loaded. */
bool record_suits(const struct record *record, const struct platform *platform);
/* And nothing that is known of the machine or the project stands against installing it anew. */
bool record_installs(const struct record *record, const struct platform *platform);
/* conda's build string for that Python, or for any if it is not known. */
const char *record_build_for(const struct record *record, const struct platform *platform);
/* Whether one of its conda builds matches a pattern; an empty one matches all. */
bool record_has_build(const struct record *record, const char *pattern);
void record_deinit(struct record *record);

/* Of a package file that has been scanned and judged. @files are those that it holds. The record
 * borrows them. */
json_t *record_of_package(const struct package *package, const struct stack_file *const *files,
			  size_t count, const struct links_writer *writer);
/* Of a loaded record, as its files now are. */
json_t *record_again(const struct record *record, const struct links_writer *writer);
