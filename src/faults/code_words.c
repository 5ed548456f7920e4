/* A cause that lies in files' device code, in sentences for someone who has never heard of a fat
 * binary. */
#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "faults/code.h"

struct code_words {
	const struct naming *naming;
	const struct answer *answer;
	const struct cause *cause;
	const struct file_account *account; /* of the first file */
	struct phrase who; /* its package, or else itself */
	struct text *text;
};

static const char *what_it_lacks(enum reason reason)
{
	switch (reason) {
	case REASON_NO_IMAGE:
	case REASON_PTX_TARGET:
	case REASON_ARCH_MISMATCH:
		return "has no code for this GPU";
	case REASON_JIT_DISABLED:
		return "needs JIT, which is turned off";
	case REASON_DEVICE_LINK_MISSING:
		return "was not built right";
	default:
		return "needs a newer driver";
	}
}

/* Tells whether that says it all. */
static bool add_optional_library(const struct code_words *words, bool the_rest_loads)
{
	const struct stack_file *file = words->account->file;
	unsigned lowest = EVIDENCE(struct code_evidence, words->cause->fault)->lowest_gpu;
	bool needs_newer_gpu = lowest > words->cause->target->sm;
	bool is_part_of_package = words->cause->fault->package && file->package->sets.count > 1;

	if (is_part_of_package && the_rest_loads)
		text_printf(words->text, "%s loads, but its %s", words->who.text,
			    file->library->title);
	else
		text_printf(words->text, "%s%s (%s)", the_rest_loads ? "The rest loads, but " : "",
			    file->library->title, words->who.text);
	if (needs_newer_gpu)
		text_printf(words->text, " needs a GPU of %s or newer.", cc_label(lowest).text);
	else
		text_printf(words->text, ", which is optional, cannot be used here.");
	return needs_newer_gpu;
}

static void add_lead(const struct code_words *words, bool the_rest_loads)
{
	const struct cause *cause = words->cause;
	const char *who = words->who.text, *lack = what_it_lacks(cause->fault->reason);
	size_t count = cause->faults.count;

	if (cause->fault->reason == REASON_NO_IMAGE && words->cause->target->settings.force_jit)
		lack = "cannot load while JIT is forced";
	if (cause->fault->weight == ANSWER_UNKNOWN)
		text_printf(words->text, "fatscan cannot tell whether %s loads.", who);
	else if (cause->fault->extent == EXTENT_OPTIONAL_MODULE && the_rest_loads)
		text_printf(words->text, "%s loads, but %s of it cannot be used on this GPU.", who,
			    words_counted(count, "optional module").text);
	else if (cause->fault->extent == EXTENT_OPTIONAL_MODULE)
		text_printf(words->text, "%s of %s cannot be used on this GPU.",
			    words_counted(count, "optional module").text, who);
	else if (cause->fault->weight == ANSWER_LIMITED && the_rest_loads)
		text_printf(words->text, "%s loads, but part of it %s.", who, lack);
	else if (cause->fault->weight == ANSWER_LIMITED)
		text_printf(words->text, "Part of %s %s.", who, lack);
	else
		text_printf(words->text, "%s %s.", who, lack);
}

static int compare_sizes(const void *a, const void *b)
{
	const struct container *x = *(const struct container *const *)a,
			       *y = *(const struct container *const *)b;

	return x->size != y->size ? COMPARE(y->size, x->size) : COMPARE(x, y);
}

/* The sources of the containers that the answer rests on, or else their kernels. Gives how many
 * containers there are. */
static size_t name_blamed(const struct file_account *account, struct index *sources,
			  struct index *kernels)
{
	SCOPED(vec_deinit) VEC(const struct container *) blamed = { 0 };

	vec_each(container, &account->file->file->containers)
		if (account_of(account, container)->is_blamed)
			*vec_push(&blamed) = container;
	vec_sort(&blamed, compare_sizes);
	vec_each(container, &blamed) {
		const struct kernel_list *names = container_kernel_names(*container);

		if (container_source(*container))
			index_add_text(sources, base_name(container_source(*container)), NULL);
		for (size_t i = 0; names && i < names->count && kernels->keys.count < MOST_NAMED;
		     i++) {
			AUTO(free) char *name = demangle_template(names->symbols[i]);

			index_add_text(kernels, name, NULL);
		}
	}
	return blamed.count;
}

/* Generated sources come in families that share their first word, and one name can stand for a
 * family. */
static void put_families_first(const struct index *sources, name_list *ret)
{
	SCOPED(index_deinit) struct index families = { 0 };
	SCOPED(vec_deinit) name_list others = { 0 };

	vec_each(source, &sources->keys) {
		bool is_first =
			index_add(&families, source->bytes, strcspn(source->bytes, "_."), NULL);

		*vec_push(is_first ? ret : &others) = source->bytes;
	}
	vec_each(other, &others)
		*vec_push(ret) = *other;
}

/* "_C.so", or "_C.so (marlin.cu and 3 more source files)" if it is only those that fail. */
static const char *name_other_file(const struct code_words *words, const struct fault *other,
				   struct arena *arena)
{
	SCOPED(index_deinit) struct index sources = { 0 };
	SCOPED(index_deinit) struct index kernels = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	SCOPED(text_deinit) struct text text = { 0 };
	struct naming briefly = *words->naming;

	text_printf(&text, "%s", name_of_file(words->naming, other->file->file).text);
	if (other->extent == EXTENT_KERNELS) {
		name_blamed(EVIDENCE(struct code_evidence, other)->account, &sources, &kernels);
		put_families_first(&sources, &names);
	}
	if (names.count) {
		briefly.most_named = MIN(briefly.most_named, 3);
		text_printf(&text, " (");
		add_names(&text, &briefly, &names, names.count, "source file");
		text_printf(&text, ")");
	}
	return arena_string(arena, text.data);
}

static void add_some_code(const struct code_words *words, struct text *ret)
{
	SCOPED(index_deinit) struct index sources = { 0 };
	SCOPED(index_deinit) struct index kernels = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	struct naming briefly = *words->naming;
	size_t count = name_blamed(words->account, &sources, &kernels);

	put_families_first(sources.keys.count ? &sources : &kernels, &names);
	briefly.most_named = MIN(briefly.most_named, briefly.is_verbose ? SIZE_MAX : 3);
	if (sources.keys.count) {
		text_printf(ret, "The code of ");
		add_names(ret, &briefly, &names, names.count, "source file");
	} else if (kernels.keys.count) {
		names.count = MIN(names.count, 2);
		text_printf(ret, "The code of kernels such as ");
		add_names(ret, &briefly, &names, names.count, "kernel");
	} else if (words->account->answer.container->origin == ORIGIN_EMBEDDED) {
		text_printf(ret, "The embedded code");
	} else {
		text_printf(ret, "The code of %s", words_counted(count, "source file").text);
	}
	if (words->cause->fault->package)
		text_printf(ret, " in %s",
			    name_of_file(words->naming, words->account->file->file).text);
}

static void add_subject(const struct code_words *words, struct text *ret)
{
	const struct code_answer *answer = &words->account->answer;
	struct phrase name = name_of_file(words->naming, words->account->file->file);

	if (answer->extent == EXTENT_KERNELS)
		add_some_code(words, ret);
	else if (answer->verdict.kind == VERDICT_PARTIAL)
		text_printf(ret, "Most of %s", words->cause->fault->package ? name.text : "it");
	else if (verdict_loaded(&answer->verdict) && answer->container)
		text_printf(ret, "Some of %s", words->cause->fault->package ? name.text : "it");
	else
		text_printf(ret, "%s", words->cause->fault->package ? name.text : "It");
}

static void add_other_files(const struct code_words *words)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	const struct cause *cause = words->cause;
	struct naming one_fewer = *words->naming;

	if (cause->faults.count < 2)
		return;
	one_fewer.most_named = MAX(one_fewer.most_named - 1, 1);
	for (size_t i = 1; i < cause->faults.count && names.count < one_fewer.most_named; i++)
		*vec_push(&names) = name_other_file(words, &cause->faults.at[i], &arena);
	text_join(words->text, " ", "This also affects ");
	/* Their parts have been cut to length already. */
	one_fewer.is_verbose = true;
	add_names(words->text, &one_fewer, &names, cause->faults.count - 1, "file");
	text_printf(words->text, ".");
}

static void add_not_built_for_gpu(const struct code_words *words)
{
	const struct code_evidence *evidence = EVIDENCE(struct code_evidence, words->cause->fault);
	unsigned sm = words->cause->target->sm, lowest = evidence->lowest_gpu,
		 highest = evidence->highest_gpu;
	text_printf(words->text, "%s was not built for this GPU", words->who.text);
	if (lowest > sm)
		text_printf(words->text, ": it needs compute capability %s or newer",
			    cc_label(lowest).text);
	else if (highest && highest < sm)
		text_printf(words->text, ": it goes up to compute capability %s",
			    cc_label(highest).text);
	text_printf(words->text,
		    cause_offers_driver(words->cause) ? "." : ". No driver changes that.");
}

/* The usual reasons, without a word that needs the manual. Tells whether this is one of them. */
static bool add_plainly(const struct code_words *words)
{
	const struct cause *cause = words->cause;
	const struct code_answer *code = &words->account->answer;
	const struct image *image = load_image_of(code->load, code->container);
	SCOPED(text_deinit) struct text subject = { 0 };

	if (code->extent == EXTENT_KERNELS)
		add_some_code(words, &subject);

	const char *who = subject.size ? subject.data : "It";

	switch (code->load.reason) {
	case REASON_NO_IMAGE:
	case REASON_PTX_TARGET:
		if (subject.size)
			text_join(words->text, " ", "%s was built for other GPUs.", who);
		else if (cause->fault->extent == EXTENT_OPTIONAL_MODULE)
			text_join(words->text, " ", "%s was built for other GPUs.",
				  name_of_file(words->naming, words->account->file->file).text);
		return true;
	case REASON_PTX_TOO_NEW:
		text_join(
			words->text, " ",
			words->account->file->profile.has_kernels ?
				"%s must be compiled for this GPU as it loads, and this driver is too old to do that." :
				"%s holds GPU code that it never uses, and this driver is too old to read that.",
			who);
		return true;
	case REASON_SASS_TOO_NEW:
		text_join(words->text, " ",
			  "%s was built with CUDA %u, which this driver is too old for.", who,
			  image && image->toolkit ? version_major(image->toolkit) : 13);
		return true;
	case REASON_RUNTIME_TOO_NEW:
		add_why_it_fails(words->text, &(struct failure){ words->account, code->load,
								 code->container, who });
		return true;
	case REASON_ZSTD:
		text_join(words->text, " ",
			  "%s is compressed in a way that drivers read from %s on.",
			  subject.size ? who : "Its GPU code", words_branch(CUDA_ZSTD).text);
		return true;
	default:
		return false;
	}
}

static void explain_code(struct explanation *ret, const struct code_words *words)
{
	const struct cause *cause = words->cause;
	const struct code_answer *answer = &words->account->answer;
	bool the_rest_loads = words->answer->kind <= ANSWER_LIMITED;
	bool is_of_machine = cause->fault->reason == REASON_GPU_DROPPED ||
			     cause->fault->reason == REASON_GPU_TOO_NEW;
	/* Nothing is wrong with a part that was never meant for this GPU, so there is nothing to
	 * fix. */
	bool is_by_design = cause->fault->reason == REASON_NO_IMAGE &&
			    cause->fault->extent == EXTENT_OPTIONAL_MODULE;
	bool is_plain = speaks_plainly(words->naming, cause->fault->package) &&
			!cause->target->settings.force_jit;
	SCOPED(text_deinit) struct text subject = { 0 };

	if (cause->fault->extent == EXTENT_OPTIONAL_LIBRARY &&
	    add_optional_library(words, the_rest_loads))
		return;
	if (is_plain && cause->fault->weight == ANSWER_FAILS &&
	    answer->load.reason == REASON_NO_IMAGE && answer->extent == EXTENT_MAIN)
		add_not_built_for_gpu(words);
	else if (cause->fault->extent != EXTENT_OPTIONAL_LIBRARY && !is_of_machine)
		add_lead(words, the_rest_loads);
	add_subject(words, &subject);

	const struct failure failure = { words->account, answer->load, answer->container,
					 subject.data };
	bool is_said = is_plain && add_plainly(words);

	if (!is_said)
		add_why_it_fails(words->text, &failure);
	if (cause->fault->weight == ANSWER_FAILS && answer->scope == SCOPE_PROCESS)
		add_how_far_it_spreads(words->text, &failure, answer->scope);
	if (!is_of_machine && (!is_said || cause->fault->extent != EXTENT_MAIN))
		add_other_files(words);
	if (!is_by_design)
		explanation_set_error(ret, &failure);
}

void say_failing_code(const struct explainer *explainer)
{
	const struct stack_file *file = explainer->fault->file;
	explain_code(explainer->ret,
		     &(struct code_words){
			     explainer->naming, explainer->answer, explainer->cause,
			     EVIDENCE(struct code_evidence, explainer->fault)->account,
			     name_of_owner(explainer->naming, file->file), explainer->text });
}
