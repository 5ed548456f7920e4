/* What a scan hands out, one at a time. */
#pragma once

#include "input/installed.h"
#include "input/oci.h"
#include "model/inventory.h"

/* One of the first seven is set, and its holder frees it. */
struct scan_result {
	struct file *file;
	package_list packages; /* an archive's, or those of an installer's record */
	struct layout_file *layout_file;
	struct system *system; /* a saved report's */
	struct alias alias;
	struct oci_archive *image; /* only until merge.h has had it */
	struct rootfs *rootfs; /* it follows its files */
	bool is_report; /* the file is a saved report, which the scanner leaves unread */
	struct place place;
	uint64_t serial;
	bool is_in_layer;
};

bool scan_result_is_empty(const struct scan_result *result);
/* Of a result of the scanner's that is neither empty nor an image. */
const char *scan_result_path(const struct scan_result *result);
/* The memory that it keeps, near enough. */
uint64_t scan_result_size(const struct scan_result *result);
void scan_result_deinit(struct scan_result *result);
