/* Short phrases that several reports share. */
#pragma once

#include "stack/stack.h"

/* Longer than a label, and returned by value in the same way. */
struct phrase {
	char text[512];
};

struct phrase phrase_printf(const char *format, ...) PRINTF_LIKE(1);

/* "8.9 MB", in powers of 1,000. */
struct label words_size(uint64_t bytes);
/* "23,983" */
struct label words_count(uint64_t count);
/* "1 container", "2,782 containers" */
struct label words_counted(uint64_t count, const char *noun);
/* "580" for CUDA 13.0. */
struct label words_branch(unsigned cuda);
/* "12.4", "12.3 to 13.0", or "-". */
struct label words_toolkits(unsigned oldest, unsigned newest);
/* "5.0 to 7.0, 9.0 and later; Jetson 8.7". With @named, ends of ranges have a product's name too.
 */
struct phrase words_gpus(uint64_t gpus, bool named);
/* As words_gpus(), but Jetsons show only where there is nothing else. */
struct phrase words_gpus_briefly(uint64_t gpus);
/* Leaves out Jetsons that are no newer than other GPUs of the set: "7.0 and older" says enough of
 * them. */
uint64_t gpus_worth_naming(uint64_t gpus);
/* "H100 (9.0), driver 535" */
struct phrase words_target(const struct target *target);
/* "8 x H100, driver 535", for a row of a table. */
struct phrase words_machine(const struct target *target);
/* "H100 (compute capability 9.0), driver 535" */
struct phrase words_target_plainly(const struct target *target);
/* "H100@535" */
struct label words_target_briefly(const struct target *target);
struct label words_driver(const struct driver *driver);
/* "580 or newer; GPUs that need JIT need 590" */
struct phrase words_floor(const struct coverage *coverage);
/* "cudaErrorNoKernelImageForDevice (209)" */
struct label words_status(unsigned status, unsigned runtime);
/* "sm_75 sm_80 compute_80" */
struct phrase words_images(const struct container *container);
/* "ops.cu", "ops.o" or ".nv_fatbin at 0x1a40" */
struct phrase words_container(const struct container *container);
/* "torch==2.5.1", without any marker. */
struct phrase words_requirement(const char *text);
/* How much of a set's path lies before the name in which its variants differ. */
size_t words_common_folder_size(const char *set_path);
/* At most @width characters of a path's end, or of a name's start. */
struct phrase words_tail(const char *text, size_t width);
struct phrase words_head(const char *text, size_t width);

/* "FAILS" */
struct label words_tag(const char *name);

/* The NAME of "NAME=VALUE". */
struct label words_variable(const char *assignment);

/* One line on why a machine's driver gave no GPU. */
struct phrase words_machine_trouble(const struct machine *machine);
