/*
 * Kernels that `#if __CUDA_ARCH__` has left empty for one architecture. They load, and compute
 * nothing. Only the sizes of their machine code are compared.
 */
#include "audit/rules.h"
#include "fatbin/inspect.h"
#include "fatbin/kernels.h"
#include "predict/load.h"

/*
 * ptxas pads code to 128 bytes, and adds 128 more from sm_80 on. So an empty kernel has 128 or 256
 * bytes, and the smallest that reads and writes memory has up to 128 more.
 */
#define EMPTY_SIZE(arch) ((arch).sm < 80 ? 128 : 256)
/* One that only asserts, traps or prints is larger, and shows by how much is gone. */
#define LARGEST_STUB 640
#define STUB_RATIO 8

struct search {
	const struct check_options *options;
	const struct file_overrides *overrides;
	struct file *file;
	struct workers *workers;
	pthread_mutex_t lock;
	struct error **errors;
};

/* One container's kernels, each with its smallest and largest code so far. */
struct sizes_seen {
	struct index symbols;
	VEC(struct stub_kernel) kernels;
	struct arch arch; /* of the image that is being read */
};

static uint64_t beyond_empty(uint64_t size, struct arch arch)
{
	return size - MIN(size, (uint64_t)EMPTY_SIZE(arch));
}

static void note_size(void *context, struct reader symbol, struct kernel_size size)
{
	struct sizes_seen *seen = context;
	struct stub_kernel *kernel =
		index_item(&seen->symbols, &seen->kernels, symbol.data, symbol.size);
	bool is_new = !kernel->empty_for.sm;

	if (is_new || beyond_empty(size.code, seen->arch) <
			      beyond_empty(kernel->empty_size, kernel->empty_for)) {
		kernel->empty_for = seen->arch;
		kernel->empty_size = size.code;
	}
	if (is_new || beyond_empty(size.code, seen->arch) >
			      beyond_empty(kernel->full_size, kernel->full_for)) {
		kernel->full_for = seen->arch;
		kernel->full_size = size.code;
	}
}

static bool is_stub(const struct stub_kernel *kernel)
{
	if (!beyond_empty(kernel->empty_size, kernel->empty_for))
		return beyond_empty(kernel->full_size, kernel->full_for) > 0;
	return kernel->empty_size <= LARGEST_STUB &&
	       kernel->full_size >= STUB_RATIO * kernel->empty_size;
}

/* With a list, only the images that its GPUs take are compared. */
static bool is_compared(const struct arch_list *list, const struct container *container,
			const struct image *image)
{
	if (image->kind != IMAGE_SASS)
		return false;
	if (!list || list->needs_toolkit)
		return true;
	vec_each(entry, &list->entries) {
		struct target target = target_for_arch(entry->arch);

		if (load_image_of(load_container(container, &target, false), container) == image)
			return true;
	}
	return false;
}

static struct error *search_container(struct search *search, struct unpacker *unpacker,
				      const struct container *container)
{
	const struct arch_list *list = list_for(search->options, search->overrides, container);
	struct sizes_seen seen = { 0 };
	struct error *error = NULL;

	each_image(image, container) {
		seen.arch = image->arch;
		if (!error && container->image_count > 1 &&
		    container->has_kernels != KERNELS_NONE && is_compared(list, container, image))
			error = error_at_image(kernels_visit(unpacker, image, note_size, &seen),
					       container, image);
	}
	pthread_mutex_lock(&search->lock);
	for (size_t i = 0; i < seen.kernels.count; i++) {
		struct stub_kernel kernel = seen.kernels.at[i];

		if (!is_stub(&kernel))
			continue;
		kernel.container = container;
		kernel.symbol = arena_string(&search->file->arena, seen.symbols.keys.at[i].bytes);
		*vec_push(&search->file->measured.stubs) = kernel;
	}
	pthread_mutex_unlock(&search->lock);
	index_deinit(&seen.symbols);
	vec_deinit(&seen.kernels);
	return error;
}

static void search_some(struct loop *loop, void *context)
{
	struct search *search = context;
	CLAIM_IMAGE_MEMORY(search->workers, search->file);
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(search->file->source);

	for (size_t i; loop_next(loop, &i);)
		search->errors[i] =
			search_container(search, &unpacker, &search->file->containers.at[i]);
}

static int compare_stubs(const void *a, const void *b)
{
	const struct stub_kernel *x = a, *y = b;

	if (x->full_size != y->full_size)
		return COMPARE(y->full_size, x->full_size);
	return x->container != y->container ? COMPARE(x->container, y->container) :
					      strcmp(x->symbol, y->symbol);
}

void stub_kernels_find(const struct check_options *options, const struct file_overrides *overrides,
		       struct file *file, struct workers *workers)
{
	AUTO(free) struct error **errors =
		memory_zeroed(file->containers.count + 1, sizeof(void *));
	struct search search = { options, overrides, file, workers, PTHREAD_MUTEX_INITIALIZER,
				 errors };

	if (!succeeded(inspect_check_ratio(file)))
		return;
	workers_run(workers, file->containers.count, search_some, &search);
	for (size_t i = 0; i < file->containers.count; i++)
		file_add_problem(file, errors[i]);
	vec_sort(&file->measured.stubs, compare_stubs);
	vec_freeze(&file->measured.stubs, &file->arena);
}

void rule_stub_kernel(struct check *check, const struct stack_file *file, enum rule rule)
{
	SCOPED(finding_list_deinit) finding_list groups = { 0 };
	SCOPED(index_deinit) struct index keys = { 0 };
	SCOPED(index_deinit) struct index seen = { 0 };

	if (file->file->is_from_report && file->profile.has_kernels) {
		struct finding finding = finding_in(check, RULE_UNDECIDED, file);

		finding.text =
			"a saved report does not hold kernels' sizes, which stub-kernel needs; scan the file itself";
		check_report(check, &finding);
	}
	vec_each(stub, &file->file->measured.stubs) {
		struct label subject = arch_label("sm_", stub->empty_for);
		const char *source = container_source(stub->container);
		AUTO(free) char *key = memory_printf("%s %s", subject.text, source ? source : "");
		struct finding *group = index_text_item(&keys, &groups, key);
		const uintptr_t member[] = { (uintptr_t)(group - groups.at),
					     (uintptr_t)stub->container };

		if (!group->path) {
			*group = finding_in(check, rule, file);
			group->source = source;
			group->subject = arena_string(&check->arena, subject.text);
		}
		if (index_add(&seen, member, sizeof(member), NULL))
			*vec_push(&group->containers) = stub->container;
	}
	vec_each(group, &groups)
		check_report(check, group);
}
