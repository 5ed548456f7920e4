#include "report/answers.h"

#include <stdlib.h>

#include "model/supplier.h"
#include "report/headline.h"
#include "report/page.h"

#define VARIANT_SETS_SHOWN 2
#define HOSTS_SHOWN 3
/* Of 80 real containers on an H100's host, four in five took between these for each megabyte of
 * PTX, on one core. */
#define LEAST_JIT_SECONDS_PER_MB 1.5
#define MOST_JIT_SECONDS_PER_MB 3.6
#define NOTICEABLE_JIT_SIZE 1000000

/* People name their stack after the package that they chose, and not after the libraries that came
 * with it. */
static const struct stack_package *leading_package(const struct stack *stack, size_t *ret_others)
{
	const struct stack_package *leader = NULL;
	bool leader_is_nvidias = false;

	*ret_others = 0;
	vec_each(package, &stack->packages) {
		bool is_nvidias = true;

		if (!(*package)->counts)
			continue;
		vec_each(set, &(*package)->sets)
			is_nvidias &= (*set)->files.at[0]->library != NULL;
		*ret_others += leader != NULL;
		if (!leader || (leader_is_nvidias && !is_nvidias)) {
			leader = *package;
			leader_is_nvidias = is_nvidias;
		}
	}
	return leader;
}

/* "torch 2.5.1 and 11 other packages load". False if nothing counts. */
static bool add_who_loads(struct text *text, const struct naming *naming, const struct stack *stack)
{
	size_t others;
	const struct stack_package *leader = leading_package(stack, &others);

	if (!leader)
		return false;
	text_printf(text, "%s", name_of_stack_package(naming, leader).text);
	if (others)
		text_printf(text, " and %s load",
			    words_counted(others, leader->package ? "other package" : "other file")
				    .text);
	else
		text_printf(text, " loads");
	return true;
}

static void add_nothing_to_load(struct text *text, const struct stack *stack)
{
	size_t loose = 0, with_code = 0;

	vec_each(file, &stack->files) {
		loose += (*file)->exclusion == EXCLUSION_LOOSE_IMAGE;
		with_code += (*file)->file->containers.count > 0;
	}
	if (loose)
		text_printf(
			text,
			"There %s only %s, which a program picks from. Name one to have it judged.",
			loose > 1 ? "are" : "is",
			words_counted(loose, "loose cubin or PTX file").text);
	else if (with_code)
		text_printf(text, "There are no kernels to load.");
	else
		text_printf(text, "Nothing here can use the GPU: there is no device code.");
}

/* Nearly everything has a few bytes to compile, and nobody notices those. */
static bool slows_first_start(const struct answer *answer)
{
	return answer->jit_size >= NOTICEABLE_JIT_SIZE;
}

static struct label words_jit_time(const struct answer *answer)
{
	double megabytes = (double)answer->jit_size / 1e6;
	bool in_minutes = megabytes * LEAST_JIT_SECONDS_PER_MB >= 60;
	double units = megabytes / (in_minutes ? 60 : 1);

	return label_printf("compiling all of the PTX would take %.0f to %.0f %s",
			    units * LEAST_JIT_SECONDS_PER_MB, units * MOST_JIT_SECONDS_PER_MB,
			    in_minutes ? "minutes" : "seconds");
}

void add_success(struct text *text, const struct naming *naming, const struct stack *stack,
		 const struct answer *answer)
{
	vec_each(role, &stack->roles) {
		if (!stack->packages.count && role->package->run &&
		    role->package->run->outcome == RUN_WORKS) {
			text_printf(text, "%s works.", name_of_package(role->package).text);
			return;
		}
	}
	if (answer->kind == ANSWER_NONE || !add_who_loads(text, naming, stack)) {
		add_nothing_to_load(text, stack);
		return;
	}
	if (slows_first_start(answer))
		text_printf(text, ". The first start can be slow: %s", words_jit_time(answer).text);
	text_printf(text, ".");
}

struct phrase words_old_report(unsigned facts)
{
	return phrase_printf(
		"the report is from an earlier fatscan and lacks some facts, so the rules on %s were skipped",
		facts & FACTS_LOADER ?
			"what packages import, and symbols without versions" :
		facts & FACTS_LINKS ?
			"symbol versions, libraries that are out of reach or opened later, and installed files" :
			"links and optional modules");
}

/* Whose a second copy is. */
static struct phrase words_holder(const struct file *file)
{
	if (file->place.is_supplier)
		return phrase_printf(" (the system's)");
	return file->owner && file->owner->name && !supplier_is_nvidias(file->owner->name) ?
		       phrase_printf(" (in %s)", words_head(file->owner->name, 30).text) :
		       (struct phrase){ 0 };
}

void add_components(struct text *text, const struct stack *stack, bool with_compilers)
{
	vec_each(component, &stack->components) {
		const struct component *end = stack->components.at + stack->components.count;
		bool is_another = component > stack->components.at &&
				  same_text(component->title, component[-1].title);
		bool has_another = is_another || (component + 1 < end &&
						  same_text(component->title, component[1].title));

		if (!with_compilers && compiler_of(base_name(component->file->path)))
			continue;
		if (!is_another)
			text_join(text, ", ", "%s", component->title);
		if (component->version)
			text_printf(text, is_another ? " and %s%s" : " %s%s", component->version,
				    has_another ? words_holder(component->file).text : "");
	}
}

static void print_variants(struct page *page, const struct naming *naming,
			   const struct stack *stack, const struct answer *answer)
{
	size_t shown = 0;

	vec_each(set, &stack->sets) {
		SCOPED(vec_deinit) name_list loading = { 0 };
		SCOPED(text_deinit) struct text names = { 0 };
		const char *none = "none loads";

		if ((*set)->exclusion || (*set)->unread || (*set)->files.count < 2 ||
		    (shown++ >= VARIANT_SETS_SHOWN && !page->verbose))
			continue;
		vec_each(file, &(*set)->files) {
			enum answer_kind kind = (*file)->accounts[answer - stack->answers].kind;

			if (kind <= ANSWER_LIMITED)
				*vec_push(&loading) = (*file)->file->path +
						      words_common_folder_size((*set)->path);
			else if (kind == ANSWER_UNKNOWN)
				none = "none is known to load";
		}
		add_names(&names, naming, &loading, loading.count, "file");
		page_detail(page, "Of %zu variants of %s, %s%s.", (*set)->files.count,
			    (*set)->path + words_common_folder_size((*set)->path),
			    loading.count ? "these load: " : none, text_string(&names));
	}
}

static void print_other_causes(struct page *page, const struct naming *naming,
			       const struct answer *answer, size_t from)
{
	SCOPED(index_deinit) struct index owners = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	SCOPED(text_deinit) struct text text = { 0 };
	struct naming briefly = *naming;
	const struct fault *unmet_requirement = NULL;

	for (size_t i = from; i < answer->causes.count; i++) {
		const struct fault *fault = answer->causes.at[i].fault;
		const struct file *file = fault->file ? fault->file->file : fault->subject;

		if (fault->variable)
			unmet_requirement = fault;
		else if (fault_has(fault, TRAIT_OF_MACHINE))
			index_add_text(&owners, "another fault of the machine", NULL);
		else if (fault->weight == answer->kind &&
			 !(fault->package && fault->package == answer->causes.at->fault->package) &&
			 !cause_follows_from_first(answer, &answer->causes.at[i]))
			index_add_text(&owners,
				       fault->package || !file ?
					       name_of_package(fault->package).text :
					       name_of_file(naming, file).text,
				       NULL);
	}
	vec_each(key, &owners.keys)
		*vec_push(&names) = key->bytes;
	briefly.most_named = 1;
	add_names(&text, &briefly, &names, names.count, "cause");
	/* A lesser cause, but the first that its user meets: the container does not start. */
	if (unmet_requirement)
		text_join(&text, "; ", "this machine does not meet the image's %s",
			  words_variable(unmet_requirement->variable).text);
	if (text.size)
		page_labelled(page, "Also:", "%s; -v explains.", text.data);
}

/* Lesser causes would only seem to contradict the answer, so they wait for -v. */
static void print_causes(struct page *page, const struct naming *naming,
			 const struct detail *detail, const struct answer *answer)
{
	struct index *said_commands = detail->said_commands;
	SCOPED(vec_deinit) VEC(struct explanation) shown = { 0 };

	vec_each(cause, &answer->causes) {
		if (!page->verbose &&
		    (shown.count == detail->causes || cause->fault->weight != answer->kind ||
		     cause_follows_from_first(answer, cause)))
			break;
		if (!page->leaves_nothing_out && cause_follows_from_first(answer, cause))
			continue;
		explain_cause(vec_push(&shown), naming, answer, cause);
	}
	for (size_t i = 0; i < shown.count; i++) {
		struct explanation *words = &shown.at[i];

		/* Causes with one error and one fix have them once, below the last. */
		if (i + 1 < shown.count && words->fix && same_text(words->fix, words[1].fix) &&
		    !text_compare(words->error, words[1].error) &&
		    !text_compare(words->command, words[1].command))
			words->error = words->error_name = words->fix = words->command = NULL;
		if (said_commands && words->command &&
		    !index_add_text(said_commands, words->command, NULL))
			words->command = NULL;
		if (!detail->has_errors)
			words->error = words->error_name = words->assumption = NULL;
		page_explanation(page, words, detail->has_error_names);
		explanation_deinit(words);
	}
	if (!page->verbose)
		print_other_causes(page, naming, answer, shown.count);
}

/* The headline names them all. Only one that the user can end here and now is explained on the
 * first screen. */
static void print_conditions(struct page *page, const struct naming *naming,
			     const struct detail *detail, const struct answer *answer)
{
	vec_each(cause, &answer->conditions) {
		SCOPED(explanation_deinit) struct explanation words = { 0 };

		if (!page->verbose &&
		    (answer->causes.count || !fault_has(cause->fault, TRAIT_OUT_OF_REACH) ||
		     !cause->fixes->count))
			continue;
		explain_cause(&words, naming, answer, cause);
		/* Below LOADS, an error would be taken for one that is to come. */
		if (answer->kind == ANSWER_LOADS)
			words.error = words.error_name = NULL;
		page_explanation(page, &words, detail->has_error_names);
		if (!page->verbose)
			return;
	}
}

/* Code for other GPUs, and what a run has gone through unharmed. */
static void print_notes(struct page *page, const struct naming *naming, const struct answer *answer)
{
	vec_each(cause, &answer->notes) {
		SCOPED(explanation_deinit) struct explanation words = { 0 };

		if (!cause->fault->reason && !cause->fault->is_disproved)
			continue;
		explain_cause(&words, naming, answer, cause);
		page_labelled(page, "Note:", "%s%s",
			      cause->fault->is_disproved ? "--run met no harm from this: " : "",
			      words.sentences);
	}
}

static void print_image_notes(struct page *page, const struct stack *stack,
			      const struct answer *answer)
{
	if (answer->uses_compat)
		page_detail(page, "It runs on the image's own libcuda (cuda-compat), as on %s.%s",
			    words_driver(&answer->target.driver).text,
			    stack->compat->compat.branches.count ?
				    "" :
				    " Which host drivers that library accepts is not known.");
	if (answer->brand_is_unknown)
		page_detail(
			page,
			"Whether the image's requirement admits this GPU depends on its brand, which its name does not tell.");
}

static void print_body(struct page *page, const struct naming *naming, const struct detail *detail,
		       const struct stack *stack, const struct answer *answer)
{
	if (!answer->causes.count && (detail->tells_of_success || answer->kind == ANSWER_NONE ||
				      slows_first_start(answer))) {
		SCOPED(text_deinit) struct text text = { 0 };

		add_success(&text, naming, stack, answer);
		page_detail(page, "%s", text.data);
	}
	print_causes(page, naming, detail, answer);
	if (answer->causes.count &&
	    fault_has(answer->causes.at[answer->causes.count - 1].fault, TRAIT_OF_MACHINE)) {
		SCOPED(text_deinit) struct text text = { 0 };

		if (add_who_loads(&text, naming, stack))
			page_detail(page, "Once that is mended, %s.", text.data);
	}
	if (answer->causes.count && answer->kind == ANSWER_LIMITED && slows_first_start(answer))
		page_detail(page, "The first start can be slow: %s.", words_jit_time(answer).text);
	print_conditions(page, naming, detail, answer);
	if (page->verbose)
		print_notes(page, naming, answer);
	print_image_notes(page, stack, answer);
	/* Whoever installed many packages did not choose among their files. */
	if (detail->tells_of_success && (stack->packages.count == 1 || page->verbose))
		print_variants(page, naming, stack, answer);
}

static void print_head(struct page *page, const struct naming *naming, const struct stack *stack,
		       const struct answer *answer)
{
	SCOPED(text_deinit) struct text hosts = { 0 };
	struct naming briefly = *naming;

	briefly.most_named = page->verbose ? SIZE_MAX : HOSTS_SHOWN;
	add_names(&hosts, &briefly, &answer->machine->hosts, answer->machine->hosts.count, "host");
	page_tagged(page, answer_tone(answer->kind), words_tag(answer_names[answer->kind]).text,
		    "%s%s%s", words_answered_target(stack, answer).text, hosts.size ? "; on " : "",
		    text_string(&hosts));
}

typedef VEC(size_t) target_numbers;

static void print_fleet_head(struct page *page, const struct naming *naming,
			     const struct stack *stack, const target_numbers *group)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	SCOPED(text_deinit) struct text text = { 0 };

	vec_each(target, group)
		*vec_push(&names) = arena_string(
			&arena, words_target_briefly(stack->answers[*target].machine).text);
	add_names(&text, naming, &names, names.count, "machine");
	page_tagged(page, answer_tone(stack->answers[group->at[0]].kind), "  On", "%s:", text.data);
}

/* Targets of which the same is to be said stand together, above one explanation. */
void page_answers(struct page *page, const struct naming *naming, const struct detail *detail,
		  const struct stack *stack, size_t target_count)
{
	SCOPED(vec_deinit) VEC(target_numbers) groups = { 0 };
	SCOPED(index_deinit) struct index bodies = { 0 };
	SCOPED(index_deinit) struct index commands = { 0 };
	bool is_brief = target_count >= SMALLEST_FLEET && !page->verbose;
	struct detail own = *detail;
	enum answer_kind worst = ANSWER_NONE;

	own.tells_of_success &= !is_brief;
	for (size_t i = 0; i < target_count; i++) {
		SCOPED(draft_deinit) struct draft body;

		draft_init(&body, page);
		print_body(&body.page, naming, &own, stack, &stack->answers[i]);

		AUTO(free) char *key =
			memory_printf("%d%s", stack->answers[i].kind, draft_text(&body));
		target_numbers *group = index_text_item(&bodies, &groups, key);

		*vec_push(group) = i;
		worst = MAX(worst, stack->answers[i].kind);
	}
	if (target_count >= SMALLEST_FLEET) {
		page_lead(page, "%s", words_fleet(stack, target_count).text);
		page_fleet_grid(page, naming, stack, target_count);
	}
	own.said_commands = &commands;
	for (size_t rank = 0; rank < (is_brief ? ANSWER_COUNT : 1); rank++) {
		vec_each(group, &groups) {
			const struct answer *answer = &stack->answers[group->at[0]];

			if (is_brief && (answer->kind != ANSWER_FAILS - rank ||
					 !bodies.keys.at[group - groups.at].bytes[1] ||
					 (answer->kind != worst && !detail->has_lesser_answers)))
				continue;
			if (is_brief)
				print_fleet_head(page, naming, stack, group);
			for (size_t i = 0; !is_brief && i < group->count; i++)
				print_head(page, naming, stack, &stack->answers[group->at[i]]);
			print_body(page, naming, &own, stack, answer);
		}
	}
	vec_each(group, &groups)
		vec_deinit(group);
}

static void print_driver_floor(struct page *page, const struct naming *naming,
			       const struct totals *totals)
{
	const struct variant_set *sets_floor = totals->sets_floor;
	struct coverage whole = totals->coverage;

	if (!sets_floor)
		return;
	if (totals->sets.count == 1)
		page_fact(page, "Driver", "%s", words_floor(&whole).text);
	else
		page_fact(page, "Driver", "%s or newer, because of %s",
			  words_branch(whole.floor).text,
			  sets_floor->files.count > 1 ?
				  base_name(sets_floor->path) :
				  name_of_owner(naming, sets_floor->files.at[0]->file).text);
}

static bool uses_gpu(const struct stack *stack)
{
	vec_each(file, &stack->files)
		if ((*file)->uses_gpu && stack_file_counts(*file))
			return true;
	return false;
}

static void print_gpus(struct page *page, const struct naming *naming, const struct stack *stack,
		       const struct totals *totals)
{
	struct support support = stack->support;
	uint64_t loading = support.of_kind[ANSWER_LOADS] | support.of_kind[ANSWER_LIMITED];
	uint64_t by_jit = totals->coverage.jit & loading;
	struct phrase conditions = words_assumed(stack, stack->without_target);
	SCOPED(text_deinit) struct text lead = { 0 };

	if (!(totals->has_kernels || uses_gpu(stack)) || !add_who_loads(&lead, naming, stack))
		add_nothing_to_load(&lead, stack);
	else if (loading)
		text_printf(&lead, " on GPUs of compute capability %s%s%s.",
			    words_gpus(loading, true).text, conditions.text[0] ? ", " : "",
			    conditions.text);
	else
		text_printf(&lead, support.of_kind[ANSWER_UNKNOWN] ?
					   " on no GPU that fatscan can be sure of." :
					   " on no GPU.");
	if (!totals->has_kernels && totals->files_with_code && totals->coverage.floor)
		text_printf(
			&lead,
			" Even so, the code that nvcc left behind is loaded at start-up, and fails there on an old driver.");
	page_say(page, "%s", lead.data);
	if (by_jit)
		page_fact(page, "JIT", "is needed on %s", words_gpus(by_jit, true).text);
	if (support.of_kind[ANSWER_LIMITED])
		page_fact(page, "Limited", "some parts cannot be used on %s",
			  words_gpus(support.of_kind[ANSWER_LIMITED], true).text);
	if (support.of_kind[ANSWER_UNKNOWN] && totals->has_kernels)
		page_fact(page, "Unknown", "%s",
			  words_gpus(support.of_kind[ANSWER_UNKNOWN], true).text);
	if (loading && support.of_kind[ANSWER_FAILS])
		page_fact(page, "No code", "%s",
			  words_gpus(gpus_worth_naming(support.of_kind[ANSWER_FAILS]), true).text);
}

void page_support(struct page *page, const struct naming *naming, const struct detail *detail,
		  const struct stack *stack)
{
	const struct answer *answer = stack->without_target;
	const struct totals totals = stack->totals;
	if (answer->causes.count) {
		page_tagged(page, answer_tone(answer->kind),
			    words_tag(answer_names[answer->kind]).text,
			    fault_has(answer->causes.at->fault, TRAIT_OF_MACHINE) ?
				    "on this machine" :
				    "on every GPU and driver");
		print_causes(page, naming, detail, answer);
		page_gap(page);
	}
	if (totals.files_with_problems)
		page_tagged(page, TONE_WARN, "UNKNOWN",
			    "%s could not be read whole, so fatscan cannot tell what loads.",
			    words_counted(totals.files_with_problems, "file").text);
	else if (answer->kind != ANSWER_FAILS &&
		 !(answer->causes.count && !answer->causes.at->fault->package &&
		   fault_has(answer->causes.at->fault, TRAIT_UNREAD)))
		print_gpus(page, naming, stack, &totals);
	/* The table has each GPU's own floor, and most are above that of the whole. */
	if (page->format == OUTPUT_MARKDOWN && !totals.files_with_problems &&
	    answer->kind != ANSWER_FAILS)
		page_support_table(page, stack);
	else
		print_driver_floor(page, naming, &totals);
}
