#include "report/finding.h"

#include "base/demangle.h"
#include "report/explain.h"

/* A finding is kept to the end of the run, so it holds only so many names. */
#define MAX_KERNELS_NAMED 100

struct wording {
	struct finding *finding;
	const struct evidence *evidence;
	struct text message, fix;
};

static void name_kernels(struct finding *finding, const struct evidence *evidence,
			 struct arena *arena)
{
	const char *names[MAX_KERNELS_NAMED];
	size_t count = 0;

	for (size_t i = 0; evidence->containers && i < finding->container_count; i++) {
		const struct kernel_list *kernels = evidence->containers[i]->kernels;

		for (size_t j = 0; kernels && j < kernels->count; j++, finding->kernel_count++) {
			AUTO(free) char *name =
				count < MAX_KERNELS_NAMED ? demangle(kernels->symbols[j]) : NULL;

			if (name)
				names[count++] = arena_string(arena, words_head(name, 500).text);
		}
	}
	finding->kernels =
		(struct kernel_list){ arena_copy(arena, names, count * sizeof(*names)), count };
}

static void word_archs(struct wording *words)
{
	const struct finding *finding = words->finding;
	const struct evidence *evidence = words->evidence;
	AUTO(free) char *subject = memory_string(finding->subject);
	bool is_extra = finding->rule == RULE_ARCH_EXTRA;

	if (finding->source)
		text_printf(&words->message, "%s ", finding->source);
	else if (finding->container_count)
		text_printf(&words->message, "%s ",
			    finding->container_count == 1 && evidence->containers ?
				    words_container(evidence->containers[0]).text :
				    words_counted(finding->container_count, "container").text);
	else
		text_printf(&words->message, "the file ");
	text_printf(&words->message, "%s %s%s",
		    !finding->source && finding->container_count > 1 ? "have" : "has",
		    is_extra			      ? "" :
		    finding->rule == RULE_PTX_MISSING ? "no PTX " :
							"no SASS for ",
		    finding->subject);
	if (is_extra) {
		text_printf(&words->message, ", which the list does not name");
		text_printf(&words->fix, "take it out of the build, or add it to the list");
		return;
	}
	if (finding->container_count == 1 && evidence->containers)
		text_printf(&words->message, "; it has %s",
			    words_images(evidence->containers[0]).text);
	for (char *rest = subject, *word; (word = strsep(&rest, " "));) {
		const char *number = strchr(word, '_');
		struct arch arch = { 0 };

		if (!number++ || !arch_skip(&(const char *){ number }, &arch))
			continue;
		text_printf(&words->fix, words->fix.size ? " " : "build with ");
		if (starts_with(word, "sm_"))
			text_printf(&words->fix, "%s",
				    words_gencode(arch, evidence->assessment->newest_toolkit).text);
		else
			text_printf(&words->fix, "-gencode arch=compute_%s,code=%s", number, word);
	}
}

static void word_judgement(struct wording *words)
{
	const struct evidence *evidence = words->evidence;
	SCOPED(explanation_deinit) struct explanation explanation;

	explanation_init(&explanation, evidence->assessment, evidence->judgement);
	if (evidence->gpus)
		text_printf(&words->message,
			    "on %s with %s: ", words_gpus(evidence->gpus, false).text,
			    words_driver(&evidence->judgement->target->driver).text);
	else
		text_printf(&words->message,
			    "on %s: ", words_target(evidence->judgement->target).text);
	text_printf(&words->message, "%s.", explanation.headline);
	vec_each(line, &explanation.lines)
		text_printf(&words->message, " %s%s", skip_spaces(*line),
			    is_space(**line) ? "." : "");
	if (explanation.fix)
		text_printf(&words->fix, "%s", explanation.fix);
}

static void word_package(struct wording *words)
{
	const struct evidence *evidence = words->evidence;
	struct label found = version_label(evidence->found);

	text_printf(&words->message, "the package says \"%s\", but ", evidence->text);
	if (words->finding->rule == RULE_PACKAGE_DRIVER) {
		text_printf(&words->message, "%s needs driver %s (CUDA %s)",
			    evidence->by_ptx ? "the PTX that a promised GPU takes" : "this file",
			    words_branch(evidence->found).text, found.text);
		text_printf(&words->fix, "require __cuda >=%s, or %s", found.text,
			    evidence->by_ptx ? "add SASS for every promised GPU" :
					       "build for the older driver");
	} else if (words->finding->rule == RULE_PACKAGE_TOOLKIT) {
		if (evidence->of_runtime)
			text_printf(&words->message, "this file links the CUDA %u runtime",
				    version_major(evidence->found));
		else
			text_printf(&words->message, "CUDA %s built this file", found.text);
		text_printf(&words->fix,
			    "build with the promised toolkit, or correct the metadata");
	} else {
		text_printf(&words->message, "this file has no code for %s",
			    evidence->gpus ? words_gpus(evidence->gpus, false).text :
					     words->finding->subject);
		text_printf(
			&words->fix,
			"add the missing architectures and plain PTX for the newest, or promise less");
	}
}

static void word_other(struct wording *words)
{
	static const char *const plain[RULE_COUNT][2] = {
		[RULE_NO_DEVICE_CODE] = { "no kernels were found, so nothing was checked",
					  "check the path, and that the build had CUDA turned on" },
		[RULE_DEVICE_LINK_MISSING] = { "it was compiled with -rdc but never device-linked, so opening it fails on __cudaRegisterLinkedBinary",
					       "link with nvcc, or set CUDA_RESOLVE_DEVICE_SYMBOLS in CMake" },
		[RULE_PTX_WITHOUT_KERNELS] = { "it has PTX but no kernels; a driver that is too old for that PTX fails at start-up, in other libraries' CUDA calls too",
					       "no nvcc in its build: compile it as plain C++" },
		[RULE_DEBUG_CODE] = { "it has device code built with -G, which is large and slow",
				      "build without -G; -lineinfo keeps line numbers" },
		[RULE_NO_PTX] = { "it has no PTX that future GPUs can compile",
				  "add plain PTX for the newest architecture" },
	};
	const struct evidence *evidence = words->evidence;
	enum rule rule = words->finding->rule;

	if (plain[rule][0]) {
		text_printf(&words->message, "%s", plain[rule][0]);
		text_printf(&words->fix, "%s", plain[rule][1]);
	} else if (rule == RULE_JIT_DRIVER) {
		text_printf(&words->message, "JIT, for %s, needs driver %s; its SASS loads on %s",
			    evidence->gpus ? words_gpus_briefly(evidence->gpus).text : "later GPUs",
			    words_branch(evidence->found).text,
			    words_branch(evidence->promised).text);
	} else if (rule == RULE_CONSISTENT) {
		text_printf(&words->message, "it has no code for %s, unlike %s",
			    words_gpus(evidence->gpus, true).text, evidence->text);
		text_printf(&words->fix, "build both with the same architecture list");
	} else if (rule == RULE_DEFAULT_ARCH) {
		text_printf(
			&words->message,
			"it has only sm_%u and its PTX, which is what nvcc builds when told nothing",
			evidence->found);
		text_printf(&words->fix, "set CMAKE_CUDA_ARCHITECTURES, or pass -gencode flags");
	} else if (rule == RULE_UNDECIDED) {
		text_printf(&words->message,
			    "\"%s\" depends on the toolkit, which this file does not show",
			    evidence->text);
		text_printf(&words->fix, "name it with --toolkit");
	} else {
		text_printf(&words->message, "%s", evidence->text);
	}
}

void describe_finding(struct finding *finding, const struct evidence *evidence, struct arena *arena)
{
	struct wording words = { .finding = finding, .evidence = evidence };

	if (finding->rule <= RULE_ARCH_EXTRA)
		word_archs(&words);
	else if (evidence->judgement)
		word_judgement(&words);
	else if (finding->rule >= RULE_PACKAGE_DRIVER && finding->rule <= RULE_PACKAGE_ARCH)
		word_package(&words);
	else
		word_other(&words);
	if (finding->rule == RULE_ARCH_MISSING || finding->rule == RULE_LOAD_PARTIAL)
		name_kernels(finding, evidence, arena);
	finding->message = arena_string(arena, text_string(&words.message));
	finding->fix = arena_string(arena, words.fix.data);
	text_deinit(&words.message);
	text_deinit(&words.fix);
}
