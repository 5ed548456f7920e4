#include "report/finding.h"

#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"

#define MAX_KERNELS_NAMED 100
#define SOURCES_NAMED 3

struct finding_words {
	const struct naming *naming;
	const struct check *check;
	const struct finding *finding;
	struct text message, fix;
};

typedef void finding_sentence(struct finding_words *words);

/* "a.cu", or "12 source files, such as a.cu, b.cu and c.cu,". Tells whether that is plural. */
static bool add_who(struct finding_words *words)
{
	const struct finding *finding = words->finding;
	struct text *text = &words->message;
	name_list largest = finding->sources;

	if (!finding->containers.count) {
		text_printf(text, "the file");
		return false;
	}
	if (finding->containers.count == 1 || (largest.count == 1 && finding->source)) {
		text_printf(text, "%s",
			    finding->source ? finding->source :
					      words_container(finding->containers.at[0]).text);
		return false;
	}
	text_printf(text, "%s", words_counted(finding->containers.count, "container").text);
	largest.count = MIN(largest.count, words->naming->is_verbose ? SIZE_MAX : SOURCES_NAMED);
	for (size_t i = 0; i < largest.count; i++)
		text_printf(text, i ? ", %s" : " (%s",
			    words->naming->is_verbose ? largest.at[i] : base_name(largest.at[i]));
	if (largest.count < finding->sources.count)
		text_printf(text, " and %s more",
			    words_count(finding->sources.count - largest.count).text);
	if (largest.count)
		text_printf(text, ")");
	return true;
}

static void add_who_has(struct finding_words *words)
{
	text_printf(&words->message, add_who(words) ? " have" : " has");
}

static void subject_entries(const char *subject, arch_entries *ret)
{
	AUTO(free) char *words = memory_string(subject);

	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		const char *number = word + strcspn(word, "0123456789");
		struct arch_entry entry = { .sass = starts_with(word, "sm_"),
					    .ptx = starts_with(word, "compute_"),
					    .lto = starts_with(word, "lto_") };

		if (arch_skip(&number, &entry.arch))
			arch_entries_add(ret, entry);
	}
}

static void add_build_fix(struct finding_words *words)
{
	const struct finding *finding = words->finding;
	unsigned toolkit = finding->file->profile.newest_toolkit;
	SCOPED(vec_deinit) arch_entries entries = { 0 };

	subject_entries(finding->subject, &entries);
	add_how_to_build(&words->fix, &entries, finding->list->dialect);
	vec_each(entry, &entries) {
		unsigned first = arch_first_toolkit(entry->arch);

		if (!first || !toolkit || arch_buildable(entry->arch, toolkit))
			continue;
		if (toolkit < first)
			text_printf(&words->fix, " (%s needs CUDA %s or newer)",
				    arch_label("sm_", entry->arch).text, version_label(first).text);
		else
			text_printf(&words->fix, " (%s needs CUDA %s or older)",
				    arch_label("sm_", entry->arch).text,
				    version_label(arch_find(entry->arch.sm)->last_toolkit).text);
		break;
	}
}

static void say_missing(struct finding_words *words)
{
	const struct finding *finding = words->finding;

	add_who_has(words);
	text_printf(&words->message, " no %s %s",
		    finding->rule == RULE_PTX_MISSING ? "PTX" : "SASS for", finding->subject);
	if (finding->containers.count)
		text_printf(&words->message, "; %s has %s",
			    finding->containers.count > 1 ? "the largest" : "it",
			    words_images(finding->containers.at[0]).text);
	add_build_fix(words);
	if (finding->source && words->check->options->settings_path)
		text_printf(&words->fix, ", or give it an override in %s",
			    words->check->options->settings_path);
}

static void say_extra(struct finding_words *words)
{
	add_who_has(words);
	text_printf(&words->message, " %s, which the list does not name", words->finding->subject);
	text_printf(&words->fix, "take it out of the build, or add it to the list");
}

static void say_suffix(struct finding_words *words)
{
	add_who_has(words);
	text_printf(
		&words->message,
		" only plain SASS where the list says %s, so any code for that GPU's own features was left out",
		words->finding->subject);
	add_build_fix(words);
}

static void say_embedded(struct finding_words *words)
{
	text_printf(&words->message,
		    "none of the file's embedded code serves %s, though its other kernels may",
		    words->finding->subject);
	text_printf(&words->fix, "generate the embedded cubins or PTX for that architecture too");
}

static bool is_stub_of(const struct finding *finding, const struct index *containers,
		       const struct stub_kernel *stub)
{
	return index_find(containers, &stub->container, sizeof(void *), NULL) &&
	       same_text(arch_label("sm_", stub->empty_for).text, finding->subject);
}

static void add_kernel(struct wording *wording, const char *symbol)
{
	if (wording->kernel_count++ >= MAX_KERNELS_NAMED)
		return;

	AUTO(free) char *name = demangle(symbol);
	*vec_push(&wording->kernels) = arena_string(&wording->arena, words_head(name, 500).text);
}

static void say_stubs(struct finding_words *words, struct wording *wording)
{
	const struct finding *finding = words->finding;
	SCOPED(index_deinit) struct index containers = { 0 };
	const struct stub_kernel *largest = NULL;

	vec_each(container, &finding->containers)
		index_add(&containers, container, sizeof(void *), NULL);
	vec_each(stub, &finding->file->file->measured.stubs) {
		if (!is_stub_of(finding, &containers, stub))
			continue;
		largest = largest ? largest : stub;
		add_kernel(wording, stub->symbol);
	}
	wording->knows_kernels = true;
	if (!largest)
		return;

	AUTO(free) char *name = demangle_template(largest->symbol);
	add_who_has(words);
	text_printf(&words->message,
		    " %s whose code for %s is nearly empty; %s has %s there, and %s for %s",
		    words_counted(wording->kernel_count, "kernel").text, finding->subject,
		    words_head(name, 80).text, words_size(largest->empty_size).text,
		    words_size(largest->full_size).text, arch_label("sm_", largest->full_for).text);
	text_printf(
		&words->fix,
		"make sure that the program never launches them on that GPU, where they would compute nothing");
}

static void add_explanation(struct finding_words *words, const struct explanation *explanation)
{
	explanation_as_paragraph(explanation, &words->message);
	if (explanation->fix)
		text_printf(&words->fix, "%s", explanation->fix);
	if (explanation->command)
		text_printf(&words->fix, " (%s)", explanation->command);
}

static void say_load(struct finding_words *words)
{
	const struct finding *finding = words->finding;
	SCOPED(explanation_deinit) struct explanation explanation;

	explain_verdict(&explanation, words->naming, finding->account);
	if (finding->gpus)
		text_printf(&words->message,
			    "on %s with %s: ", words_gpus(finding->gpus, false).text,
			    words_driver(&finding->target->driver).text);
	else
		text_printf(&words->message, "on %s: ", words_target(finding->target).text);
	text_printf(&words->message, "%s.", explanation.headline);
	add_explanation(words, &explanation);
}

static void say_cause(struct finding_words *words)
{
	const struct finding *finding = words->finding;
	SCOPED(explanation_deinit) struct explanation explanation;

	explain_cause(&explanation, words->naming, finding->answer, finding->cause);
	if (finding->answer->machine && fault_depends_on_target(finding->cause->fault))
		text_printf(&words->message, "on %s:", words_target(finding->answer->machine).text);
	add_explanation(words, &explanation);
}

static void say_jit_driver(struct finding_words *words)
{
	const struct finding *finding = words->finding;

	text_printf(&words->message, "JIT, for %s, needs driver %s; its SASS loads on %s",
		    finding->gpus ? words_gpus_briefly(finding->gpus).text : "later GPUs",
		    words_branch(finding->found).text, words_branch(finding->promised).text);
}

static void say_consistent(struct finding_words *words)
{
	text_printf(&words->message, "it has no code for %s, unlike %s",
		    words_gpus(words->finding->gpus, true).text, words->finding->text);
	text_printf(&words->fix, "build both with the same architecture list");
}

static void say_max_size(struct finding_words *words)
{
	uint64_t size = words->finding->size, limit = words->check->options->max_size;

	text_printf(&words->message, "it has %s, which is %s over the limit of %s",
		    words_size(size).text, words_size(size - limit).text, words_size(limit).text);
	text_printf(&words->fix,
		    "\"fatscan size\" shows where the bytes go, and what would save the most");
}

static void say_file_required(struct finding_words *words)
{
	text_printf(&words->message, "no file with kernels matches %s", words->finding->subject);
	text_printf(&words->fix,
		    "see that it is built with CUDA and packaged, or take it off the list");
}

static void say_ptx_target(struct finding_words *words)
{
	add_who_has(words);
	text_printf(
		&words->message,
		" PTX that was written for %s but is marked as more general, so other GPUs pick it and fail to compile it",
		words->finding->subject);
	text_printf(
		&words->fix,
		"pass fatbinary the PTX's own target, or generate PTX for the plain architecture");
}

static void say_default_arch(struct finding_words *words)
{
	const struct finding *finding = words->finding;

	add_who_has(words);
	text_printf(&words->message,
		    " only sm_%u and its PTX, which is what nvcc builds when told nothing%s",
		    finding->found,
		    finding->containers.count ? "; the rest of the file has more" : "");
	text_printf(&words->fix,
		    finding->containers.count ?
			    "see that the build's architecture flags reach every source" :
			    "set CMAKE_CUDA_ARCHITECTURES, or pass -gencode flags");
}

static void say_stranded_source(struct finding_words *words)
{
	const struct finding *finding = words->finding;

	add_who_has(words);
	text_printf(&words->message,
		    " only %s, and so no code for %s, which the rest of the file serves",
		    words_images(finding->containers.at[0]).text,
		    words_gpus_briefly(finding->gpus).text);
	text_printf(
		&words->fix,
		"build it with the file's own architecture list, or give it an override if it is only for those GPUs");
}

static void say_variant_name(struct finding_words *words)
{
	const struct finding *finding = words->finding;

	text_printf(&words->message, "its name says %s, but ", finding->subject);
	if (finding->gpus)
		text_printf(&words->message, "it has no code for %s",
			    words_gpus(finding->gpus, false).text);
	else
		text_printf(&words->message, "CUDA %s built it",
			    version_label(finding->found).text);
	text_printf(&words->fix,
		    "build this variant as its name promises; a program picks it by that name");
}

static void say_package_driver(struct finding_words *words)
{
	const struct finding *finding = words->finding;
	struct label found = version_label(finding->found);

	text_printf(&words->message, "the package says \"%s\", but %s needs driver %s (CUDA %s)",
		    finding->text,
		    finding->by_ptx ? "the PTX that a promised GPU takes" : "this file",
		    words_branch(finding->found).text, found.text);
	text_printf(&words->fix, "require __cuda >=%s, or %s", found.text,
		    finding->by_ptx ? "add SASS for every promised GPU" :
				      "build for the older driver");
}

static void say_package_toolkit(struct finding_words *words)
{
	const struct finding *finding = words->finding;

	text_printf(&words->message, "the package says \"%s\", but ", finding->text);
	if (finding->of_runtime)
		text_printf(&words->message, "this file links the CUDA %u runtime",
			    version_major(finding->found));
	else
		text_printf(&words->message, "CUDA %s built this file",
			    version_label(finding->found).text);
	text_printf(&words->fix, "build with the promised toolkit, or correct the metadata");
}

static void say_package_arch(struct finding_words *words)
{
	const struct finding *finding = words->finding;

	text_printf(&words->message, "the package says \"%s\", but this file has no code for %s",
		    finding->text,
		    finding->gpus ? words_gpus(finding->gpus, false).text : finding->subject);
	text_printf(&words->fix,
		    "add the missing architectures and plain PTX for the newest, or promise less");
}

static void say_package_needs(struct finding_words *words)
{
	const char *need = words->finding->subject;

	text_printf(&words->message, "it needs %s, which the package neither holds nor requires",
		    need);
	text_printf(&words->fix, "require the package that supplies %s, or link it statically",
		    need);
}

static void say_package_majors(struct finding_words *words)
{
	text_printf(&words->message, "it needs %s, while another file of the package needs %s",
		    words->finding->subject, words->finding->text);
	text_printf(&words->fix, "build every file against the same release of that library");
}

static void say_package_rpath(struct finding_words *words)
{
	text_printf(
		&words->message,
		"its RPATH names %s, a folder of the build machine; where that exists, its libraries hide the right ones",
		words->finding->text);
	text_printf(&words->fix, "keep only paths that start with $ORIGIN");
}

static void say_undecided(struct finding_words *words)
{
	const struct finding *finding = words->finding;

	if (finding->target) {
		say_load(words);
	} else if (finding->list) {
		text_printf(&words->message,
			    "\"%s\" depends on the toolkit, which this file does not show",
			    finding->list->text);
		text_printf(&words->fix, "name it with --toolkit");
	} else {
		text_printf(&words->message, "%s", finding->text);
	}
}

/* A rule has a function, or fixed words. Those that report the stack's causes need neither. */
static const struct {
	finding_sentence *say;
	const char *message, *fix;
} words_of_rules[RULE_FIRST_FAULT] = {
	[RULE_ARCH_MISSING] = { say_missing },
	[RULE_PTX_MISSING] = { say_missing },
	[RULE_ARCH_EXTRA] = { say_extra },
	[RULE_ARCH_SUFFIX] = { say_suffix },
	[RULE_EMBEDDED_ARCH] = { say_embedded },
	[RULE_LOAD_FAILS] = { say_load },
	[RULE_LOAD_PARTIAL] = { say_load },
	[RULE_MIN_DRIVER] = { say_load },
	[RULE_JIT_DRIVER] = { say_jit_driver },
	[RULE_CONSISTENT] = { say_consistent },
	[RULE_MAX_SIZE] = { say_max_size },
	[RULE_FILE_REQUIRED] = { say_file_required },
	[RULE_NO_DEVICE_CODE] = { NULL, "no kernels were found, so nothing was checked",
				  "check the path, and that the build had CUDA turned on" },
	[RULE_DEVICE_LINK_MISSING] = { NULL,
				       "it was compiled with -rdc but never device-linked, so opening it fails on __cudaRegisterLinkedBinary",
				       "link it with nvcc, or set CUDA_RESOLVE_DEVICE_SYMBOLS in CMake" },
	[RULE_PTX_WITHOUT_KERNELS] = { NULL,
				       "it has PTX but no kernels; a driver that is too old for that PTX fails at start-up, in other libraries' CUDA calls too",
				       "compile it as plain C++, since it has no kernels" },
	[RULE_PTX_TARGET] = { say_ptx_target },
	[RULE_DEBUG_CODE] = { NULL, "it has device code built with -G, which is large and slow",
			      "build without -G; -lineinfo keeps line numbers" },
	[RULE_DEFAULT_ARCH] = { say_default_arch },
	[RULE_DEFAULT_ARCH_SOURCE] = { say_default_arch },
	[RULE_STRANDED_SOURCE] = { say_stranded_source },
	[RULE_NO_PTX] = { NULL, "it has no PTX that future GPUs can compile",
			  "add plain PTX for the newest architecture" },
	[RULE_VARIANT_NAME] = { say_variant_name },
	[RULE_PACKAGE_DRIVER] = { say_package_driver },
	[RULE_PACKAGE_TOOLKIT] = { say_package_toolkit },
	[RULE_PACKAGE_ARCH] = { say_package_arch },
	[RULE_PACKAGE_NEEDS] = { say_package_needs },
	[RULE_PACKAGE_DRIVER_LIBRARY] = { NULL,
					  "the package holds a copy of one of the driver's libraries, which works only with that very driver",
					  "leave it out, as auditwheel's --exclude does" },
	[RULE_PACKAGE_MAJORS] = { say_package_majors },
	[RULE_PACKAGE_RPATH] = { say_package_rpath },
	[RULE_UNREADABLE] = { say_undecided },
	[RULE_UNDECIDED] = { say_undecided },
};

static void name_stranded_kernels(struct wording *wording, const struct finding *finding)
{
	wording->knows_kernels = finding->containers.count;
	vec_each(container, &finding->containers) {
		const struct kernel_list *kernels = (*container)->kernels;

		wording->knows_kernels &= kernels != NULL;
		for (size_t i = 0; kernels && i < kernels->count; i++)
			add_kernel(wording, kernels->symbols[i]);
	}
}

void naming_init_for_check(struct naming *naming, const struct check *check, bool is_verbose)
{
	naming_init(naming, check->stacks, is_verbose);
	naming->dialect = check->options->archs ? check->options->archs->dialect : DIALECT_AUTO;
}

void wording_init(struct wording *wording, const struct naming *naming, const struct check *check,
		  const struct finding *finding)
{
	struct finding_words words = { naming, check, finding };

	*wording = (struct wording){ 0 };
	if (!finding->cause)
		*wording = (struct wording){ words_of_rules[finding->rule].message,
					     words_of_rules[finding->rule].fix };
	if (wording->message)
		return;
	if (finding->cause)
		say_cause(&words);
	else if (finding->rule == RULE_STUB_KERNEL)
		say_stubs(&words, wording);
	else
		words_of_rules[finding->rule].say(&words);
	if (finding->rule == RULE_ARCH_MISSING || finding->rule == RULE_LOAD_PARTIAL ||
	    finding->rule == RULE_STRANDED_SOURCE)
		name_stranded_kernels(wording, finding);
	wording->message = arena_string(&wording->arena, text_string(&words.message));
	wording->fix = arena_string(&wording->arena, words.fix.data);
	text_deinit(&words.message);
	text_deinit(&words.fix);
}

void wording_deinit(struct wording *wording)
{
	vec_deinit(&wording->kernels);
	arena_deinit(&wording->arena);
}

const char *words_kernel_label(const struct finding *finding)
{
	return finding->rule == RULE_STUB_KERNEL ? "Empty" : "Stranded";
}

const char *finding_short_path(const struct finding *finding)
{
	const char *mark = strchr(finding->path, '!'), *start = mark ? mark : finding->path;

	while (start > finding->path && start[-1] != '/')
		start--;
	return start;
}
