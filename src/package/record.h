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
	struct reader line;

	/* These are there once it is loaded. */
	struct package *package; /* its path is the package file's name */
	VEC(struct file *) files;
	const char *platform; /* "linux-x86-64"; NULL for a package without binaries */
	name_list pythons, platforms; /* that the release has files for; empty for any */
	bool is_compact; /* it has only the symbols that tell the releases of its catalog apart */
};

/* "linux-x86-64", "windows-x86-64" */
struct label platform_name(const struct platform *platform);

/* Linux, on Arm if every target is such a machine. @python may be NULL. */
struct platform platform_of_targets(const target_list *targets, const char *python);

MUST_CHECK struct error *record_load(struct record *record);
/* Whether an installer there would take this very file, or its like for another Python. It must be
 * loaded. */
bool record_suits(const struct record *record, const struct platform *platform);
void record_deinit(struct record *record);

/* Of a package file that has been scanned and judged. @files are those that it holds. The record
 * borrows them. */
json_t *record_of_package(const struct package *package, const struct stack_file *const *files,
			  size_t count, const struct links_writer *writer);
/* Of a loaded record, as its files now are. */
json_t *record_again(const struct record *record, const struct links_writer *writer);
