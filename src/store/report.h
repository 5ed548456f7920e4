/* The facts of a JSON report: all that an answer rests on, so that it can be judged again without
 * its input. */
#pragma once

#include "scan/result.h"
#include "store/links.h"

#define MAX_REPORT_SIZE (256 * MIB)

/* Without its containers and problems. */
json_t *store_file(const struct links_writer *writer, const struct file *file);
json_t *store_problems(const struct file *file);
json_t *store_container(const struct container *container, bool with_kernels);
json_t *store_package(const struct package *package);
json_t *store_rootfs(const struct rootfs *rootfs);
json_t *store_layout_file(const struct layout_file *file);
json_t *store_system(const struct system *system, bool together);

/* The inverse of store_file() and store_container(), but for the file's path and place. */
void field_file(struct fields *fields, const json_t *object, struct file *file);
struct container field_container(struct fields *fields, const json_t *object,
				 size_t container_count);
/* The inverse of store_package(), but for what only an installed one has. */
void field_package(struct fields *fields, const json_t *object, struct package *package);

struct report_reader {
	json_t *root;
	size_t part, entry; /* which array is being read, and how far */
};

MUST_CHECK struct error *report_open(const struct source *source, struct report_reader *ret);
/* False at the end. A damaged entry becomes a file with a problem. */
bool report_next(struct report_reader *reader, const struct file *report, bool keeps_plain_files,
		 struct scan_result *ret);
uint64_t report_examined(const struct report_reader *reader);
void report_close(struct report_reader *reader);
