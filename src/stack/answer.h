/* A stack's answer on a target, with its causes and fixes, as data. */
#pragma once

#include "stack/stack.h"

/* What a cause takes away. */
enum extent {
	EXTENT_MAIN, /* a file's main code, or all of it */
	EXTENT_KERNELS, /* some of a file's containers */
	EXTENT_OPTIONAL_MODULE,
	EXTENT_OPTIONAL_LIBRARY,
	EXTENT_STACK, /* it lies in no one file's code */
	EXTENT_COUNT
};

extern const char *const extent_names[EXTENT_COUNT];

struct file_answer {
	enum answer_kind kind;
	enum extent extent;
	struct load load; /* that shows the failure or doubt; its reason is the answer's */
	const struct container *container; /* of that load; NULL if it is the whole file's */
	enum scope scope;
	bool is_native; /* its main list loads from SASS */
	struct verdict verdict;
};

enum fix_kind {
	FIX_DRIVER, /* from `first` to `last` */
	FIX_BUILD_FOR_GPU, /* `arch`, with a toolkit from `first` to `last` */
	FIX_BUILD_FOR_DRIVER, /* with a toolkit from `first` to `last` */
	FIX_BUILD_FOR_CPU, /* `subject` */
	FIX_BUILD_FOR_TORCH,
	FIX_BUILD_WITHOUT_NVCC,
	FIX_BUILD_WITHOUT_ZSTD,
	FIX_BUILD_WITHOUT_CONCAT,
	FIX_BUILD_WITH_DEVICE_LINK,
	FIX_REPACK,
	FIX_COMPILER, /* `subject`, of a release from `first` to `last` */
	FIX_INSTALL, /* `subject`, by `command` */
	FIX_REINSTALL, /* `subject`, by `command` */
	FIX_UNSET, /* the variable `subject` */
	FIX_SET, /* `subject`, which is NAME=VALUE */
	FIX_LEAVE_OFF_PATH, /* the folder `subject` */
	FIX_NVIDIA_RUNTIME,
	FIX_KIND_COUNT
};

extern const char *const fix_kind_names[FIX_KIND_COUNT];

struct fix {
	enum fix_kind kind;
	unsigned first, last; /* CUDA versions; 0 leaves that end open */
	struct arch arch;
	const char *subject;
	const char *command; /* quoted for a shell; NULL if the metadata does not tell */
	bool is_for_builder; /* otherwise it is for whoever installed the file */
};

typedef VEC(struct fix) fix_list;

struct cause_file {
	const struct stack_file *file;
	struct file_answer answer;
	uint64_t size; /* of the device code that is lost */
};

/* One reason, in the files of one package; or one fault of the links, whichever files it strikes.
 */
struct cause {
	enum answer_kind kind;
	enum reason reason;
	enum extent extent;
	unsigned status; /* the CUDA error, or 0 */
	enum assumption assumption;
	const struct stack *stack;
	const struct target *target; /* as the stack meets it; NULL with no target */
	const struct package *package; /* of the first file; NULL if that stands alone */
	VEC(struct cause_file) files; /* the largest first; none for EXTENT_STACK */
	uint64_t size;
	const struct link_fault *link_fault;
	const struct file *subject; /* of EXTENT_STACK: the compiler, or the libcuda */
	const char *variable; /* of an image's requirement */
	bool depends_on_runtime; /* it arises only under one of the container runtimes */
	bool compiler_knows_gpu; /* so it is the driver that is too old for it */
	bool code_would_load; /* the image's requirement is stricter than its code needs */
	fix_list fixes;
};

struct answer {
	enum answer_kind kind;
	const struct target *host;
	struct target target; /* as the files meet it, in an image that brings a libcuda or sets
				 variables */
	bool uses_compat;
	bool brand_is_unknown; /* an image's requirement turns on it, so nothing is refused */
	VEC(struct cause) causes; /* the weightiest first */
	unsigned oldest_driver; /* on which the stack does not fail for this GPU; 0 if there is none
				 */
	uint64_t jit_size; /* of the PTX that the driver would compile if every kernel were used */
	bool has_partial; /* some file that counts has that verdict */
};

/* Everything that is said of one file on one target. */
struct file_account {
	const struct stack_file *file;
	const struct target *target;
	struct file_answer answer;
	struct load *loads; /* for each shape */
	unsigned fix_driver; /* the nearest driver that fixes the verdict, or 0 */
	fix_list fixes; /* of the verdict */
	struct arena arena;
};

/* @target is an answer's, and must outlast the account. */
void file_account_init(struct file_account *account, const struct stack_file *file,
		       const struct target *target);
void file_account_deinit(struct file_account *account);

typedef VEC(struct file_account) account_list;

/* One for each of its stack's targets. */
void account_list_init(account_list *accounts, const struct stack_file *file, size_t target_count);
void account_list_deinit(account_list *accounts);

static inline struct load account_load(const struct file_account *account,
				       const struct container *container)
{
	return account->loads[shape_number(&account->file->profile, container)];
}

/* Whether the container has kernels that the target cannot use. */
bool account_strands(const struct file_account *account, const struct container *container);
/* Whether it is also one of those that the answer rests on, and not built for other GPUs on
 * purpose. */
bool account_blames(const struct file_account *account, const struct container *container);
enum miss account_miss(const struct file_account *account, const struct image *image);
enum gap account_gap(const struct file_account *account, const struct container *container);

/* The file's own answer, whatever its variants do. It leaves each shape's load in the file's
 * scratch. */
struct file_answer file_answer_on(const struct stack_file *file, const struct target *target);
/* The lowest GPU, Jetsons aside, on which the file's main code loads with some driver; 0 if there
 * is none. */
unsigned stack_file_lowest_gpu(const struct stack_file *file);
/* The variant that stands for its set. */
struct cause_file set_answer_on(const struct variant_set *set, const struct target *target);
enum answer_kind stack_answer_on(const struct stack *stack, const struct target *host);

/* Sets of GPUs by the stack's answer, each on the newest driver that serves it. */
struct support {
	uint64_t of_kind[ANSWER_COUNT];
	uint16_t oldest_driver[ARCH_LATER + 1];
};

/* x86-64 files neither serve nor lose a Jetson, so a stack of them has no answer for one. */
struct support stack_support(const struct stack *stack);
/* Without the oldest drivers. */
struct support package_support(const struct stack_package *package);
