/* The JSON report: every fact that a verdict rests on, so that it can be judged again without its
 * input. */
#pragma once

#include "model/package.h"
#include "predict/tally.h"
#include "store/json.h"

#define MAX_REPORT_SIZE (256 * MIB)

/* Writes as the files come, a container to a line, so that memory does not grow with the report. */
struct report_writer {
	FILE *out;
	bool with_kernels;
	size_t file_count;
	json_t *packages, *plain_files;
	struct text buffer;
};

/* @machine is this one, if it was asked. */
void report_begin(struct report_writer *writer, const target_list *targets,
		  const struct machine *machine);
void report_add_file(struct report_writer *writer, const struct assessment *assessment);
void report_add_package(struct report_writer *writer, const struct package *package);
void report_end(struct report_writer *writer, const struct tally *tally, uint64_t examined);

json_t *store_coverage(const struct coverage *coverage);

struct report_reader {
	json_t *root;
	size_t files_read, plain_files_read, packages_read;
};

MUST_CHECK struct error *report_open(const struct source *source, struct report_reader *ret);
/* Each gives NULL at the end. A damaged entry becomes a problem of its file. */
struct file *report_next_file(struct report_reader *reader, const char *report_path);
struct file *report_next_plain_file(struct report_reader *reader, const char *report_path);
MUST_CHECK struct error *report_next_package(struct report_reader *reader, struct package **ret);
uint64_t report_examined(const struct report_reader *reader);
void report_close(struct report_reader *reader);
