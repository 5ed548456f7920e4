#include "report/explain.h"

#include "predict/fit.h"

static const char *const assumption_words[ASSUMPTION_COUNT] = {
	[ASSUME_NO_SECOND_TRY] =
		"the driver tries no other image once its choice fails, as NVIDIA's linkers do (rule 10)",
	[ASSUME_SUFFIX_SKIPPED] =
		"this driver passes over PTX for another GPU's features; the 12.9 linkers did not (rule 10)",
	[ASSUME_DOUBTFUL_LOADS_TOO] =
		"the driver does not take the Jetson's SASS; if it does, that loads too (rule 4)",
	[ASSUME_ORIN_ISOLATED] =
		"before CUDA 13.2 Orin takes only its own SASS; most reports agree, and one disputes it (rule 4)",
	[ASSUME_ORIN_SHARES] =
		"from CUDA 13.2 Orin takes other 8.x SASS, as the linkers do; older JetPacks do not (rule 4)",
	[ASSUME_THOR_ALIAS] =
		"the driver takes 10.1 code for 11.0, as the 13.2 linkers do (rule 6)",
	[ASSUME_NEWER_MAJOR] = "CUDA 13 SASS fails on older drivers as CUDA 12 SASS does (rule 16)",
	[ASSUME_UNCHOSEN_ZSTD] =
		"the zstd images that this driver cannot read do no harm while it picks another (rule 17)",
	[ASSUME_SETTING_ERROR] = "this is the error code that the JIT variable leads to (rule 24)",
	[ASSUME_NO_DEVICE] = "a driver older than the GPU does not list it (rule 22)",
	[ASSUME_RUNTIME_VERSION] =
		"the runtime is as new as the file's code and strings suggest; it has no version mark (rule 23)",
	[ASSUME_SPREAD] =
		"this error spreads at start-up as cudaErrorUnsupportedPtxVersion is known to (rule 26)",
	[ASSUME_NO_SPREAD] =
		"a container without code for the GPU does no harm at start-up (rule 26)",
	[ASSUME_NO_OTHER_LINK] = "no other library supplies the device link",
};

static const char *const gap_words[GAP_COUNT][2] = {
	{ "skips this GPU between two that it serves",
	  "skip this GPU between two that they serve" },
	{ "needs a newer driver or other settings", "need a newer driver or other settings" },
	{ "stops at older GPUs", "stop at older GPUs" },
	{ "needs a newer GPU", "need a newer GPU" },
	{ "is specialised for other GPUs", "are specialised for other GPUs" },
};

/* What one explanation is made from. */
struct case_file {
	struct explanation *out;
	const struct assessment *assessment;
	const struct file *file;
	const struct judgement *judgement;
	const struct target *target;
	const struct verdict *verdict;
	const struct container *container; /* whose images decided */
	const struct image *image;
};

#define say(facts, ...) \
	(*vec_push(&(facts)->out->lines) = arena_printf(&(facts)->out->arena, __VA_ARGS__))

struct label words_status(unsigned status, unsigned runtime)
{
	if (!cuda_status_name(status))
		return label_printf("CUDA error %u", status);
	return label_printf("%s (%u)", cuda_status_name(status),
			    cuda_status_number(status, runtime));
}

static int compare_images(const void *a, const void *b)
{
	const struct image *x = a, *y = b;

	return x->kind != y->kind ? COMPARE(x->kind, y->kind) : arch_compare(x->arch, y->arch);
}

struct phrase words_images(const struct container *container)
{
	SCOPED(text_deinit) struct text text = { 0 };
	struct image sorted[40];
	size_t count = MIN(container->image_count, COUNT_OF(sorted));

	for (size_t i = 0; i < count; i++)
		sorted[i] = container->images[i];
	qsort(sorted, count, sizeof(*sorted), compare_images);
	for (size_t i = 0; i < count; i++)
		text_join(&text, " ", "%s", image_label(&sorted[i]).text);
	return words_head(text.size ? text.data : "no image", 300);
}

struct phrase words_container(const struct container *container)
{
	AUTO(free) char *place = container_place(container);

	return words_tail(container->source ? container->source :
			  container->member ? container->member :
					      place,
			  60);
}

struct label words_gencode(struct arch arch, unsigned toolkit)
{
	struct label flag =
		label_printf("-gencode arch=%s,code=%s", arch_label("compute_", arch).text,
			     arch_label("sm_", arch).text);
	unsigned first = arch_first_toolkit(arch);

	if (!first || !toolkit || arch_buildable(arch, toolkit))
		return flag;
	return label_printf(
		"%s (CUDA %s or %s)", flag.text,
		version_label(toolkit < first ? first : arch_find(arch.sm)->last_toolkit).text,
		toolkit < first ? "newer" : "older");
}

static const char *why_it_lost(const struct image *image, const struct target *target)
{
	if (image->kind != IMAGE_SASS && image->kind != IMAGE_PTX)
		return "never loaded by the driver";
	if (image_fit(image->kind, image->arch, target->sm, target->driver.cuda))
		return "set aside by CUDA_FORCE_PTX_JIT";
	if (image->arch.sm > target->sm)
		return "for newer GPUs";
	if (image->arch.suffix)
		return image->arch.suffix == 'a' ? "only for that very GPU" :
						   "only for its own family";
	return image->arch.sm / 10 == target->sm / 10 ? "not shared with Jetson GPUs" :
							"SASS for older generations";
}

/* "sm_75 sm_80: SASS for older generations; compute_90: for newer GPUs" */
static void say_why_each_lost(const struct case_file *facts)
{
	const char *reasons[8];
	size_t count = 0;

	each_image(image, facts->container) {
		const char *reason = why_it_lost(image, facts->target);

		if (name_index(reasons, count, reason) < 0 && count < COUNT_OF(reasons))
			reasons[count++] = reason;
	}
	for (size_t i = 0; i < count; i++) {
		struct image alike[40];
		struct container group = { .images = alike };

		each_image(image, facts->container)
			if (same_text(why_it_lost(image, facts->target), reasons[i]) &&
			    group.image_count < COUNT_OF(alike))
				alike[group.image_count++] = *image;
		say(facts, "  %s: %s", words_images(&group).text, reasons[i]);
	}
}

static void explain_no_image(const struct case_file *facts)
{
	const struct verdict *verdict = facts->verdict;
	size_t count = verdict_counted(verdict);

	if (!facts->container)
		return;
	if (verdict->cause.input)
		say(facts,
		    "The device link has no SASS for this GPU, and its input %s has nothing that fits:",
		    words_container(facts->container).text);
	else if (count > 1)
		say(facts, "\"%s\". %s, for one, has:", cuda_status_text(CUDA_NO_KERNEL_IMAGE),
		    words_container(facts->container).text);
	else
		say(facts, "\"%s\". The file has:", cuda_status_text(CUDA_NO_KERNEL_IMAGE));
	say_why_each_lost(facts);
}

static void explain_runtime(const struct case_file *facts)
{
	const struct runtime *runtime = &facts->file->runtime;
	bool same_major =
		version_major(runtime->version) == version_major(facts->target->driver.cuda) ||
		runtime->version < CUDA_MINOR_COMPATIBILITY;
	struct label version = same_major ? version_label(runtime->version) :
					    label_printf("%u", version_major(runtime->version));

	say(facts,
	    "The file uses the CUDA %s runtime, which this driver is too old for, whatever images it has.",
	    version.text);
}

static void explain_cause(const struct case_file *facts)
{
	static const char *const plain[REASON_COUNT] = {
		[REASON_GPU_DROPPED] = "This driver no longer supports the GPU.",
		[REASON_GPU_TOO_NEW] = "This driver is older than the GPU.",
		[REASON_DEVICE_LINK_MISSING] =
			"It was compiled with -rdc but never device-linked, so opening it fails on __cudaRegisterLinkedBinary.",
		[REASON_UNKNOWN_IMAGE] =
			"It has Tile IR, or an image of a kind or compression that fatscan does not know, which may load.",
		[REASON_NEWER_THAN_TABLES] =
			"The GPU or driver is newer than this fatscan's tables; a newer fatscan may know it.",
		[REASON_CONFLICTING_SETTINGS] =
			"What the driver does when JIT is both forced and disabled is not documented.",
		[REASON_NEWER_TOOLKIT] =
			"Some of its embedded code would load, but the toolkit that linked it is too new for this driver.",
		[REASON_SHARED_INPUTS] =
			"Some -rdc inputs would load and some not, and the file does not tell which device link uses which.",
	};
	const struct image *image = facts->image;
	enum reason reason = facts->verdict->cause.reason;
	struct label picked = image ? image_label(image) : label_printf("an image");
	unsigned cuda = facts->target->driver.cuda;

	if (plain[reason])
		say(facts, "%s", plain[reason]);
	else if (reason == REASON_RUNTIME_TOO_NEW)
		explain_runtime(facts);
	else if (reason == REASON_DAMAGED)
		say(facts, "Not all of the file could be read%s%s",
		    facts->file->problems.count ? ": " : ".",
		    facts->file->problems.count ? facts->file->problems.at[0].message : "");
	else if (!image)
		explain_no_image(facts);
	else if (reason == REASON_PTX_TOO_NEW)
		say(facts, "%s picks %s. Its PTX ISA is %s, and this driver reads up to %s.",
		    facts->target->settings.force_jit ? "The driver" :
							"No SASS fits, so the driver",
		    picked.text, version_label(image->ptx_isa).text,
		    version_label(release_at_most(cuda)->ptx_isa).text);
	else if (reason == REASON_SASS_TOO_NEW)
		say(facts,
		    "The driver picks %s, but CUDA %s built it, which is too new for this driver.",
		    picked.text,
		    version_label(image->toolkit ? image->toolkit : VERSION(13, 0)).text);
	else if (reason == REASON_ZSTD)
		say(facts,
		    "The driver picks %s, but it is compressed with zstd, which drivers read from %s on.",
		    picked.text, words_branch(CUDA_ZSTD).text);
	else if (reason == REASON_JIT_DISABLED)
		say(facts, "Only %s fits, and CUDA_DISABLE_PTX_JIT forbids compiling it.",
		    picked.text);
	else if (reason == REASON_ARCH_MISMATCH)
		say(facts,
		    "The driver picks the entry marked %s, but the cubin in it is for sm_%u.",
		    picked.text, image->elf_sm);
	else if (reason == REASON_GROUP)
		say(facts,
		    "%s lies in a --concat group, and whether drivers before %s read those is not known.",
		    picked.text, words_branch(CUDA_GROUPS).text);
	else
		say(facts,
		    "Whether this driver takes %s for this GPU is not known; the evidence points both ways.",
		    picked.text);
}

static void explain_spread(const struct case_file *facts)
{
	const char *lead = facts->assessment->has_kernels ?
				   "This happens at start-up, so it" :
				   "The file has no kernels, yet it is loaded at start-up and";

	if (facts->verdict->scope == SCOPE_PROCESS)
		say(facts, "%s breaks other libraries' CUDA calls%s.", lead,
		    facts->assessment->has_kernels ? " as well" : "");
	else if (facts->verdict->scope == SCOPE_FILE && facts->container)
		say(facts, "%s breaks every CUDA call that the file makes.", lead);
}

static struct label build_fix(const struct case_file *facts)
{
	struct label gencode = words_gencode((struct arch){ facts->target->sm, 0 },
					     facts->assessment->newest_toolkit);
	unsigned cuda = facts->target->driver.cuda;

	switch (facts->verdict->cause.reason) {
	case REASON_NO_IMAGE:
		if (facts->target->settings.force_jit)
			return label_printf("unset CUDA_FORCE_PTX_JIT, or build with PTX");
		return label_printf("build with %s", gencode.text);
	case REASON_PTX_TOO_NEW:
		if (!facts->assessment->has_kernels)
			return label_printf("no nvcc in its build: compile it as plain C++");
		return facts->target->settings.force_jit ?
			       label_printf("unset CUDA_FORCE_PTX_JIT") :
			       label_printf("build with %s", gencode.text);
	case REASON_JIT_DISABLED:
		return label_printf("unset CUDA_DISABLE_PTX_JIT, or build with %s", gencode.text);
	case REASON_RUNTIME_TOO_NEW:
	case REASON_SASS_TOO_NEW:
		return cuda >= CUDA_MINOR_COMPATIBILITY &&
				       version_major(cuda) !=
					       version_major(facts->assessment->newest_toolkit) ?
			       label_printf("a CUDA %u build", version_major(cuda)) :
			       label_printf("a CUDA %s build", version_label(cuda).text);
	case REASON_ZSTD:
		return version_major(facts->assessment->newest_toolkit) > version_major(cuda) ?
			       label_printf("a CUDA %u build without zstd", version_major(cuda)) :
			       label_printf("build with --compress-mode=speed, which uses LZ4");
	case REASON_GROUP:
		return label_printf("build without --concat");
	case REASON_ARCH_MISMATCH:
		return label_printf("pack the cubin under its own architecture");
	case REASON_DEVICE_LINK_MISSING:
		return label_printf("link with nvcc, or set CUDA_RESOLVE_DEVICE_SYMBOLS in CMake");
	default:
		return (struct label){ 0 };
	}
}

static void explain_fix(const struct case_file *facts)
{
	SCOPED(text_deinit) struct text fix = { 0 };
	const struct arch_facts *gpu = arch_find(facts->target->sm);
	unsigned driver = facts->judgement->mending_driver;
	struct label build = build_fix(facts);

	if (driver && gpu && gpu->isolated)
		text_printf(&fix, "a JetPack with CUDA %s or newer", version_label(driver).text);
	else if (driver == facts->target->driver.cuda)
		text_printf(&fix, "the last release of driver %s, or newer",
			    words_branch(driver).text);
	else if (driver)
		text_printf(&fix,
			    driver < facts->target->driver.cuda ?
				    "driver %s, the last that supports it" :
				    "driver %s or newer",
			    words_branch(driver).text);
	if (build.text[0])
		text_join(&fix, ", or ", "%s", build.text);
	facts->out->fix = arena_string(&facts->out->arena, fix.data);
}

static void explain_partial(const struct case_file *facts)
{
	const struct verdict *verdict = facts->verdict;
	SCOPED(text_deinit) struct text kinds = { 0 };
	size_t failing = verdict->outcomes[OUTCOME_FAILS], alike = 0;

	vec_each(shape, &facts->assessment->judge.shapes)
		if (shape->counts &&
		    facts->judgement->loads[shape - facts->assessment->judge.shapes.at].status ==
			    verdict->cause.status)
			alike += shape->count;
	facts->out->headline = arena_printf(
		&facts->out->arena, "%s of %s would give %s%s if used", words_count(failing).text,
		words_counted(verdict_counted(verdict), "container").text,
		cuda_status_name(verdict->cause.status),
		alike < failing ?
			label_printf(" (%s) or another error", words_count(alike).text).text :
			"");
	for (enum gap gap = 0; gap < GAP_COUNT; gap++)
		if (verdict->gaps[gap])
			text_join(&kinds, "; ", "%s %s", words_count(verdict->gaps[gap]).text,
				  gap_words[gap][verdict->gaps[gap] > 1]);
	say(facts, "%s.", text_string(&kinds));
	if (verdict->cause.reason == REASON_NO_IMAGE)
		say(facts, "%s%s has %s.", words_container(facts->container).text,
		    failing > 1 ? ", for one," : "", words_images(facts->container).text);
	else
		explain_cause(facts);
}

static const char *success_headline(const struct case_file *facts)
{
	const struct verdict *verdict = facts->verdict;
	const size_t *outcomes = verdict->outcomes;
	struct arena *arena = &facts->out->arena;
	size_t count = verdict_counted(verdict);

	if (verdict->kind == VERDICT_NONE || !facts->image)
		return facts->file->containers.count ? "no kernels to load" : "no device code";
	if (facts->assessment->judge.by_embedded && count > 1)
		return arena_printf(arena,
				    "%s to pick from: %s native, %s by JIT, %s that cannot load",
				    words_counted(count, "embedded container").text,
				    words_count(outcomes[OUTCOME_NATIVE]).text,
				    words_count(outcomes[OUTCOME_JIT]).text,
				    words_count(count - verdict_loaded(verdict)).text);
	if (verdict->kind == VERDICT_NATIVE)
		return count > 1 ? arena_printf(arena, "each of %s has SASS for it",
						words_counted(count, "container").text) :
				   arena_string(arena, image_label(facts->image).text);
	if (count > 1)
		return arena_printf(arena, "the driver compiles %s of %s first, from %s",
				    words_count(outcomes[OUTCOME_JIT]).text,
				    words_counted(count, "container").text,
				    image_label(facts->image).text);
	return arena_printf(arena,
			    verdict->cause.input ?
				    "the driver links its -rdc inputs first, from %s" :
				    "the driver compiles %s first",
			    image_label(facts->image).text);
}

void explanation_init(struct explanation *explanation, const struct assessment *assessment,
		      const struct judgement *judgement)
{
	const struct verdict *verdict = &judgement->verdict;
	const struct container *container =
		verdict->cause.input ? verdict->cause.input : verdict->culprit;
	const struct case_file facts = {
		explanation,
		assessment,
		assessment->file,
		judgement,
		judgement->target,
		verdict,
		container,
		container && verdict->cause.image >= 0 ? &container->images[verdict->cause.image] :
							 NULL,
	};

	*explanation = (struct explanation){ 0 };
	if (verdict->kind == VERDICT_PARTIAL) {
		explain_partial(&facts);
	} else if (verdict->kind == VERDICT_FAILS || verdict->kind == VERDICT_UNKNOWN) {
		explanation->headline =
			verdict->kind == VERDICT_UNKNOWN ?
				"fatscan cannot tell" :
			!verdict->cause.status ?
				"undefined symbol" :
				arena_string(&explanation->arena,
					     words_status(verdict->cause.status,
							  facts.file->runtime.version)
						     .text);
		explain_cause(&facts);
		explain_spread(&facts);
	} else {
		explanation->headline = success_headline(&facts);
	}
	if (verdict->cause.assumption)
		say(&facts, "Assumed: %s.", assumption_words[verdict->cause.assumption]);
	if (verdict->kind >= VERDICT_PARTIAL && verdict->kind != VERDICT_NONE)
		explain_fix(&facts);
}

void explanation_deinit(struct explanation *explanation)
{
	vec_deinit(&explanation->lines);
	arena_deinit(&explanation->arena);
}

void page_explanation(struct page *page, const struct explanation *explanation)
{
	vec_each(line, &explanation->lines)
		page_detail(page, "%s", *line);
	if (explanation->fix)
		page_detail(page, "Fix: %s.", explanation->fix);
}
