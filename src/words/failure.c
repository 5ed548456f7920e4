/* Why one load fails, in a sentence that a cause and a verdict can both use. */
#include "words/explanation.h"

/* With more architectures than this, their range is given. */
#define MOST_LISTED 4

static void add_images(const struct container *container, enum image_kind kind, arch_entries *ret)
{
	each_image(image, container)
		if (image->kind == kind)
			arch_entries_add(ret, (struct arch_entry){ image->arch });
}

/* A range that holds the GPU would seem to say that it is served. */
static void add_archs(struct text *text, const char *prefix, const arch_entries *entries,
		      unsigned sm)
{
	struct arch lowest = entries->at[0].arch, highest = entries->at[entries->count - 1].arch;

	if (entries->count > MOST_LISTED && (sm < lowest.sm || sm / 10 > highest.sm / 10)) {
		text_printf(text, "%s to %s", arch_label(prefix, lowest).text,
			    arch_label(prefix, (struct arch){ highest.sm }).text);
		return;
	}
	for (size_t i = 0; i < entries->count; i++) {
		if (i)
			text_printf(text, i + 1 == entries->count ? " and " : ", ");
		text_printf(text, "%s", arch_label(prefix, entries->at[i].arch).text);
	}
}

/* Code that looks as if it should serve the GPU deserves a word on why it does not. */
static void add_near_miss(struct text *text, const struct failure *failure,
			  const struct container *container)
{
	unsigned sm = failure->account->target->sm;

	each_image(image, container) {
		enum miss miss =
			account_of(failure->account, container)->misses[image - container->images];

		if (miss == MISS_JETSON) {
			text_join(text, " ", "Jetsons and other GPUs do not share SASS here.");
			return;
		}
		if (miss == MISS_ONE_GPU && image->arch.sm / 10 == sm / 10) {
			text_join(text, " ", "The \"a\" of %s means compute capability %s alone.",
				  image_label(image).text, cc_label(image->arch.sm).text);
			return;
		}
	}
}

static void add_no_image(struct text *text, const struct failure *failure)
{
	const struct container *container = load_container_of(failure->load, failure->container);
	const struct target *target = failure->account->target;
	SCOPED(vec_deinit) arch_entries sass = { 0 };
	SCOPED(vec_deinit) arch_entries ptx = { 0 };

	if (target->settings.force_jit) {
		text_join(
			text, " ",
			"%s has no PTX for this GPU, and CUDA_FORCE_PTX_JIT makes the driver ignore all SASS.",
			failure->subject);
		return;
	}
	if (failure->container) {
		add_images(failure->container, IMAGE_SASS, &sass);
		add_images(container, IMAGE_PTX, &ptx);
	}
	if (!sass.count && !ptx.count) {
		text_join(text, " ", "%s has neither SASS nor PTX that the driver could load.",
			  failure->subject);
		return;
	}
	text_join(text, " ", sass.count ? "%s was built for " : "%s has only PTX, for ",
		  failure->subject);
	if (sass.count)
		add_archs(text, "sm_", &sass, target->sm);
	if (sass.count)
		text_printf(text, ptx.count ? ", with PTX only for " : ", without PTX");
	if (ptx.count)
		add_archs(text, "compute_", &ptx, target->sm);
	text_printf(text, ".");
	add_near_miss(text, failure, failure->container);
}

static void add_ptx_too_new(struct text *text, const struct failure *failure,
			    const struct image *image)
{
	const struct target *target = failure->account->target;
	const char *why_ptx = "has no SASS for this GPU, and its PTX";

	if (!failure->account->file->profile.has_kernels)
		why_ptx = "has no kernels, yet nvcc left PTX in it, which";
	else if (target->settings.force_jit)
		why_ptx = "must be compiled from PTX under CUDA_FORCE_PTX_JIT, and that PTX";
	text_join(text, " ", "%s %s is ISA %s; this driver reads up to %s.", failure->subject,
		  why_ptx, version_label(image->ptx_isa).text,
		  version_label(release_at_most(target->driver.cuda)->ptx_isa).text);
}

static void add_runtime_too_new(struct text *text, const struct failure *failure)
{
	unsigned runtime = failure->account->file->file->runtime.version;
	bool minor_matters =
		version_major(runtime) == version_major(failure->account->target->driver.cuda) ||
		runtime < CUDA_MINOR_COMPATIBILITY;
	struct label version =
		minor_matters ? version_label(runtime) : label_printf("%u", version_major(runtime));

	text_join(text, " ", "%s uses the CUDA %s runtime, which this driver is too old for.",
		  failure->subject, version.text);
}

static void add_picked_image(struct text *text, const struct failure *failure,
			     const struct image *image)
{
	const char *subject = failure->subject;
	struct label picked = image_label(image);

	switch (failure->load.reason) {
	case REASON_PTX_TOO_NEW:
		add_ptx_too_new(text, failure, image);
		break;
	case REASON_PTX_TARGET:
		text_join(
			text, " ",
			"%s has no SASS for this GPU. The driver picks its %s PTX, but that was written for %s and does not compile here.",
			subject, picked.text,
			arch_label("sm_", image->ptx_target.sm ? image->ptx_target : image->arch)
				.text);
		break;
	case REASON_SASS_TOO_NEW:
		text_join(text, " ",
			  "%s has %s code, but CUDA %s built it, which is too new for this driver.",
			  subject, picked.text,
			  version_label(image->toolkit ? image->toolkit : VERSION(13, 0)).text);
		break;
	case REASON_ZSTD:
		text_join(
			text, " ",
			"%s has %s code, but that is compressed with zstd, which drivers read from %s on.",
			subject, picked.text, words_branch(CUDA_ZSTD).text);
		break;
	case REASON_JIT_DISABLED:
		text_join(
			text, " ",
			"%s has only %s PTX for this GPU, and CUDA_DISABLE_PTX_JIT forbids compiling it.",
			subject, picked.text);
		break;
	case REASON_ARCH_MISMATCH:
		text_join(
			text, " ",
			"%s has code that is marked %s, which the driver picks, but the cubin in it is for sm_%u.",
			subject, picked.text, image->elf_sm);
		break;
	case REASON_GROUP:
		text_join(
			text, " ",
			failure->load.outcome == OUTCOME_FAILS ?
				"%s has its %s code in a --concat group, which drivers read from %s on." :
				"%s has its %s code in a --concat group, and whether drivers before %s read those is not known.",
			subject, picked.text, words_branch(CUDA_GROUPS).text);
		break;
	default:
		text_join(
			text, " ",
			"%s has %s code, and the evidence on whether this driver takes that for this GPU points both ways.",
			subject, picked.text);
	}
}

void add_why_it_fails(struct text *text, const struct failure *failure)
{
	static const char *const of_machine[REASON_COUNT] = {
		[REASON_GPU_DROPPED] = "This driver no longer supports the GPU.",
		[REASON_NEWER_THAN_TABLES] =
			"The GPU or driver is newer than this fatscan's tables; a newer fatscan may know it.",
	};
	static const char *const of_file[REASON_COUNT] = {
		[REASON_DEVICE_LINK_MISSING] =
			"was compiled with -rdc but never device-linked, so it cannot be opened.",
		[REASON_UNKNOWN_IMAGE] =
			"has Tile IR, or code of a kind or compression that fatscan does not know, which may load.",
		[REASON_NEWER_TOOLKIT] =
			"has embedded code that would load, but the toolkit that linked it is too new for this driver.",
		[REASON_SHARED_INPUTS] =
			"has some -rdc inputs that would load and some that would not, and does not tell which device link uses which.",
	};
	const struct stack_file *file = failure->account->file;
	const struct image *image = load_image_of(failure->load, failure->container);
	enum reason reason = failure->load.reason;

	if (of_machine[reason])
		text_join(text, " ", "%s", of_machine[reason]);
	else if (reason == REASON_GPU_TOO_NEW)
		text_join(text, " ", "This driver is older than the GPU, which needs %s or newer.",
			  words_branch(arch_find(failure->account->target->sm)->first_cuda).text);
	else if (of_file[reason])
		text_join(text, " ", "%s %s", failure->subject, of_file[reason]);
	else if (reason == REASON_RUNTIME_TOO_NEW)
		add_runtime_too_new(text, failure);
	else if (reason == REASON_DRIVER_FUNCTION)
		text_join(text, " ", "%s calls %s, which drivers have from %s on.",
			  failure->subject, file->profile.driver_function,
			  words_branch(file->profile.driver_function_since).text);
	else if (reason == REASON_DAMAGED && file->file->problems.count)
		text_join(text, " ", "%s could not be read whole: %s.", failure->subject,
			  file->file->problems.at[0].message);
	else if (reason == REASON_DAMAGED)
		text_join(text, " ", "%s could not be read whole.", failure->subject);
	else if (image)
		add_picked_image(text, failure, image);
	else
		add_no_image(text, failure);
}

void add_how_far_it_spreads(struct text *text, const struct failure *failure, enum scope scope)
{
	if (scope == SCOPE_PROCESS)
		text_join(text, " ",
			  "This happens at start-up, and breaks other libraries' CUDA calls too.");
	else if (scope == SCOPE_FILE && failure->container &&
		 failure->account->file->profile.has_kernels)
		text_join(
			text, " ",
			"This happens at start-up, and breaks every CUDA call that the file makes.");
}
