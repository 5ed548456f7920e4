/*
 * A stack is the software that someone runs: files, grouped into sets of variants and into
 * packages. This folder finds a stack's faults on a target, once, and folds them into its answer.
 * Every command, format and library call is a view of that list. It borrows a complete inventory,
 * and belongs to one thread.
 */
#pragma once

#include "loader/graph.h"
#include "model/prediction.h"
#include "target/parse.h"

/* From best to worst. */
enum answer_kind {
	ANSWER_NONE,
	ANSWER_LOADS,
	ANSWER_LIMITED,
	ANSWER_UNKNOWN,
	ANSWER_FAILS,
	ANSWER_COUNT
};

/* Why a file is left out of its stack's answer. It still supplies libraries to the others. */
enum exclusion {
	EXCLUSION_NONE,
	EXCLUSION_NO_CUDA, /* nothing in it can fail on a GPU or driver */
	EXCLUSION_IGNORED,
	EXCLUSION_UNMATCHED,
	EXCLUSION_LOOSE_IMAGE,
	EXCLUSION_NOT_LINKED, /* an object or static library, beside programs and shared libraries
			       */
	EXCLUSION_TOOL,
	EXCLUSION_PLUG_IN,
	EXCLUSION_DRIVER,
	EXCLUSION_OTHER_SYSTEM, /* a Windows build, in a package that has Linux builds */
	EXCLUSION_CACHE,
	EXCLUSION_HIDDEN, /* Python or the loader takes another copy */
	EXCLUSION_LEFT_OVER, /* one of NVIDIA's that nothing loads or requires, beside another that
				is in use */
	EXCLUSION_UNUSED_ARCHIVE, /* a damaged one, which lies in an environment that does not load
				     it */
	EXCLUSION_COUNT
};

extern const char *const answer_names[ANSWER_COUNT];
extern const char *const exclusion_names[EXCLUSION_COUNT];

typedef VEC(struct fault) fault_list;

struct stack_file {
	const struct file *file;
	struct profile profile;
	const struct nvidia_library *library; /* NULL unless it is one of NVIDIA's */
	struct stack *stack;
	struct link_graph *graph; /* of its environment */
	size_t order; /* in the inventory */
	struct stack_package *package;
	struct variant_set *set; /* NULL under EXCLUSION_NO_CUDA */
	const char *
		variant_key; /* its path, with '*' for the word in which variants differ; or NULL */
	enum exclusion exclusion;
	bool is_optional_library;
	bool links_are_judged; /* it has to do with CUDA, or was named and loads something that has
				*/
	bool is_linked_in_package; /* another file of its package needs it */
	enum certainty certainty; /* that importing its package fails without it */
	bool is_imported; /* that is certain */
	bool is_vital; /* it holds most of its package's GPU code, or is its one way to the GPU */
	bool is_plug_in; /* its package is made to do without it */
	bool is_beside_kernels; /* some file of its package has them */
	bool uses_gpu; /* through NVIDIA's libraries or compilers, whatever device code it has */
	bool makes_only_ptx; /* with NVRTC, and nothing in its package makes SASS */
	fault_list faults; /* those that no target changes */
	bool has_link_fault; /* one of them is more than a note */
	unsigned *main_list_of; /* for each shape, which of the main lists it has, from 1; else 0 */
	unsigned main_list_count; /* more than one only where several tie */
	struct coverage *coverage; /* NULL until it is asked for */
	/* These two are there once the result has been completed with this file. */
	const struct file_account *accounts; /* for each target */
	uint64_t **
		picks; /* for each shape and image, the GPUs that take it on their newest drivers */
	struct load *scratch; /* one for each shape */
};

/* Files of which a program picks one. Most sets have one file. */
struct variant_set {
	const char *path; /* the file's, or the variants' key */
	const char *inner_path;
	VEC(struct stack_file *) files;
	const struct stack_file *unread; /* the first that could not be read; or NULL */
	enum exclusion exclusion;
	bool has_kernels;
	uint64_t device_code_size;
	unsigned oldest_toolkit, newest_toolkit;
	const struct stack_file *
		*best; /* for each target, the variant that stands for them; as a file's accounts */
};

/* Sets of GPUs by their answer, each on the newest driver that serves it. */
struct support {
	uint64_t of_kind[ANSWER_COUNT];
	uint16_t oldest_driver[ARCH_LATER + 1]; /* only of a whole stack */
};

/*
 * Facts about every file that was asked about, whatever its role. Of a set of variants the best
 * stands, and loose images stand only alone.
 */
struct totals {
	VEC(const struct variant_set *) sets;
	size_t files_with_code, files_with_problems, stray_images;
	bool has_kernels;
	bool by_stray_images;
	uint64_t device_code_size;
	unsigned oldest_toolkit, newest_toolkit;
	/* These are there where the result has no target, or was completed with its files. */
	struct coverage coverage; /* what every set serves */
	const struct variant_set *sets_floor;
	const struct stack_file *
		*worst; /* for each target, the file with the worst verdict; or NULL */
};

/* A wheel, conda or Debian package, or a set of variants that stands alone. */
struct stack_package {
	const struct package *package; /* NULL for one that stands alone */
	VEC(struct variant_set *) sets;
	uint64_t device_code_size;
	bool counts; /* some file of it does */
	enum answer_kind *answers; /* for each target */
	struct support support; /* these two only where there is no target */
	unsigned driver_floor;
	/* Whether it has a core that loads from SASS is asked for each of its modules, so the last
	 * answer is kept. */
	struct target *core_asked_on;
	bool has_native_core;
};

/* What a package of a Python environment is there for. */
struct package_role {
	const struct package *package;
	const struct environment *environment;
	bool is_nvidias, uses_gpu, needs_torch;
	bool is_required; /* by another package */
	bool is_imported; /* without a guard, by one that is needed */
	bool is_chosen; /* a GPU package that did not just come with another */
	bool is_needed; /* chosen, or imported or linked by one that is */
	/* The result adds the rest. */
	enum answer_kind *answers; /* for each target, or the one without any */
	const struct fault *processor_only; /* that says so of it; or NULL */
	bool is_shown; /* on the first screen */
};

/* A part of CUDA that the stack holds. */
struct component {
	const char *title; /* "cuBLAS" */
	const char *version; /* NULL if nothing tells */
	const struct file *file;
};

struct stack {
	const char *name; /* the path that it was given as; NULL if there were several */
	unsigned argument;
	const struct rootfs *rootfs;
	const struct stack_options *options;
	VEC(struct stack_file *) files;
	VEC(struct variant_set *) sets;
	VEC(struct stack_package *) packages; /* the largest first */
	VEC(struct package_role) roles;
	struct index role_keys; /* their packages' addresses */
	VEC(struct link_graph *) graphs; /* one for each of its environments */
	fault_list faults; /* those that lie in no one file, and that no target changes */
	struct index leftovers; /* packages, by their address */
	VEC(struct component) components;
	VEC(const struct file *) compilers; /* NVRTC and ptxas */
	/* Of an image: a forward-compatible libcuda that would be loaded, or the toolkit's stub. */
	const struct file *compat, *stub;
	bool compat_is_forced;
	unsigned facts; /* that all its files have; an old report lacks some */
	struct answer *answers; /* for each target */
	struct answer *without_target; /* the faults that hold on every machine */
	struct support support; /* only where there is no target */
	struct totals totals;
};

struct stack_options {
	bool each; /* every argument is a stack of its own */
	bool together; /* and all of them one installation */
	bool matches; /* only containers that match a pattern are asked about */
	bool for_builder; /* fixes are for whoever builds the files, even those of packages */
	name_list ignores; /* patterns, of paths or of packages' names */
	name_list arguments; /* the paths that were given */
	name_list gpu_packages; /* that the catalog knows to have builds for GPUs */
	name_list experiments; /* "torchvision torchvision/_C": that package was seen to fail
				  without that binary */
	bool is_hypothetical; /* something has been changed, so what --run saw no longer holds */
	struct variables variables; /* that were given, and overrule an image's own */
	const struct machine
		*troubled; /* this one, if it may be at fault and its GPUs are of no known kind */
};

/* All the stacks of one run. There is one, but for --each, for images, and where a folder holds
 * several Python environments. */
struct stacks {
	const struct inventory *inventory;
	const target_list *targets;
	struct stack_options options;
	VEC(struct stack_file) files; /* in the inventory's order */
	/* Files that a second environment shares, and the system's libraries that are loaded. */
	VEC(struct stack_file *) other_files;
	struct environments environments;
	VEC(struct stack *) each;
	bool *ignore_was_used;
	struct answer
		*answers; /* for each target: the worst of the stacks', with all their causes */
	struct answer *without_target;
	struct totals totals;
	struct arena arena;
};

/* A file by itself, outside any stack. */
void stack_file_init(struct stack_file *file, const struct file *from);
void stack_file_deinit(struct stack_file *file);

/* The one file that has device code or was named, if there is just one; else NULL. */
const struct stack_file *stack_only_file(const struct stack *stack);

/* The GPUs that the file could be run with: an x86-64 file neither serves nor loses a Jetson. */
static inline uint64_t stack_file_possible_gpus(const struct stack_file *file)
{
	return same_text(file->file->machine, cpu_names[CPU_X86_64]) ? gpus_discrete() : gpus_all();
}

static inline bool stack_file_counts(const struct stack_file *file)
{
	return file->exclusion == EXCLUSION_NONE;
}

/* Whether the user has asked about it at all. */
static inline bool stack_file_is_asked(const struct stack_file *file)
{
	return file->exclusion != EXCLUSION_IGNORED && file->exclusion != EXCLUSION_UNMATCHED &&
	       file->exclusion != EXCLUSION_CACHE;
}

/* Whoever runs a gate did not build what an installer, or the system, has put beside their own
 * files. */
static inline bool file_is_someone_elses(const struct file *file)
{
	return file->place.is_supplier ||
	       (file->owner && file->owner->is_installed && !file->owner->source_folder);
}

/* A loose image in a package or directory is for a program to pick from. */
static inline bool file_is_stray_image(const struct file *file)
{
	return file_is_loose_image(file) && file->place.reach != REACH_NAMED;
}
