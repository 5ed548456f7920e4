/* The stacks' answers, with their causes and fixes, as JSON. */
#include "faults/answer.h"
#include "report/json.h"
#include "store/run.h"

json_t *json_coverage(const struct coverage *coverage)
{
	json_t *object = json_object();

	store_set(object, "native", store_gpus(coverage->native));
	store_set(object, "jit", store_gpus(coverage->jit));
	store_set(object, "partial", store_gpus(coverage->partial));
	store_set(object, "unknown", store_gpus(coverage->unknown));
	store_set(object, "driver_floor", store_branch(coverage->floor));
	store_set(object, "jit_driver_floor", store_branch(coverage->jit_floor));
	store_set_bool(object, "floor_is_lower_bound", coverage->floor_is_lower_bound);
	return object;
}

static void set_package(json_t *object, const char *key, const struct package *package)
{
	json_t *named = package ? json_object() : json_null();

	if (package) {
		store_set_string(named, "name", package->name);
		store_set_string(named, "version", package->version);
	}
	store_set(object, key, named);
}

static json_t *fix_json(const struct naming *naming, const struct cause *cause,
			const struct fix *fix)
{
	bool is_driver = fix->kind == FIX_DRIVER;
	json_t *object = json_object();

	store_set_string(object, "kind", fix_kind_names[fix->kind]);
	store_set_string(object, "message",
			 words_fix(naming, fix, cause->fault->file, cause->target).text);
	store_set(object, "first_driver", store_branch(is_driver ? fix->first : 0));
	store_set(object, "last_driver", store_branch(is_driver ? fix->last : 0));
	store_set(object, "first_cuda", store_version(fix->first));
	store_set(object, "last_cuda", store_version(fix->last));
	store_set_string(object, "arch", fix->arch.sm ? arch_label("sm_", fix->arch).text : NULL);
	store_set_string(object, "subject", fix->subject);
	store_set_string(object, "command", fix->command);
	store_set_bool(object, "tried", fix->is_tried);
	return object;
}

static json_t *link_fault_json(const struct fault *fault)
{
	if (!fault->need && !fault->unresolved)
		return json_null();

	const struct unresolved *unresolved = fault->unresolved;
	const struct file *hidden =
		unresolved && !unresolved->rival_lacks ? unresolved->rival : NULL;
	json_t *object = json_object();

	store_set_string(object, "file", fault->subject ? fault->subject->path : fault->text);
	store_set_string(object, "need",
			 fault->need ? fault->need : base_name(unresolved->supplier->file->path));
	store_set_string(object, "symbol", unresolved ? unresolved->symbol : NULL);
	store_set_number(object, "symbol_count", unresolved ? unresolved->symbol_count : 0);
	store_set_string(object, "version", unresolved ? unresolved->version : NULL);
	store_set_string(object, "supplier", fault->supplier ? fault->supplier->path : NULL);
	set_package(object, "supplier_package", fault->supplier ? fault->supplier->owner : NULL);
	store_set_bool(object, "on_library_path",
		       unresolved && unresolved->supplier->found_by == FOUND_IN_LIBRARY_PATH);
	store_set_string(object, "hidden", hidden ? hidden->path : NULL);
	store_set_bool(object, "opened_later", fault->link && fault->link->is_opened_later);
	store_set_bool(object, "abi_differs", fault->abi_differs);
	store_set_string(object, "requirement", fault->requirement);
	return object;
}

static json_t *needs_json(const struct cause *cause)
{
	SCOPED(index_deinit) struct index seen = { 0 };
	json_t *needs = json_array();

	vec_each(fault, &cause->faults)
		if (fault->need && index_add_text(&seen, fault->need, NULL))
			store_append(needs, store_string(fault->need));
	return needs;
}

static json_t *cause_json(const struct naming *naming, const struct answer *answer,
			  const struct cause *cause)
{
	SCOPED(explanation_deinit) struct explanation words;
	SCOPED(vec_deinit) name_list paths = cause_paths(cause);
	const struct fault *fault = cause->fault;
	json_t *object = json_object(), *fixes = json_array();

	explain_cause(&words, naming, answer, cause);
	vec_each(fix, cause->fixes)
		store_append(fixes, fix_json(naming, cause, fix));
	store_set_string(object, "answer", answer_names[fault->weight]);
	store_set_string(object, "reason", fault_name(fault));
	store_set_string(object, "extent", extent_names[fault->extent]);
	store_set_bool(object, "at_import", fault->at_import);
	store_set_bool(object, "seen", fault->run);
	store_set_string(object, "message", words.sentences);
	store_set_string(object, "error", cuda_status_name(fault->status));
	store_set(object, "error_code", store_number_or_null(fault->status));
	store_set_string(object, "error_text", words.error);
	store_set_string(object, "assumption", assumption_names[fault->assumption]);
	set_package(object, "package", fault->package);
	store_set(object, "paths", store_strings(&paths));
	store_set_number(object, "device_code_size", cause->size);
	store_set_string(object, "layer", words.layer);
	store_set_string(object, "variable",
			 fault->variable ? words_variable(fault->variable).text : NULL);
	store_set(object, "link", link_fault_json(fault));
	store_set(object, "needs", needs_json(cause));
	store_set(object, "fixes", fixes);
	return object;
}

json_t *json_causes(const struct naming *naming, const struct answer *answer,
		    const cause_list *causes)
{
	json_t *array = json_array();

	vec_each(cause, causes)
		store_append(array, cause_json(naming, answer, cause));
	return array;
}

static json_t *answer_json(const struct naming *naming, const struct answer *answer)
{
	json_t *object = json_object();

	store_set_string(object, "answer", answer_names[answer->kind]);
	store_set(object, "oldest_driver", store_branch(answer->oldest_driver));
	store_set_number(object, "jit_size", answer->jit_size);
	store_set_bool(object, "uses_cuda_compat", answer->uses_compat);
	store_set(object, "causes", json_causes(naming, answer, &answer->causes));
	store_set(object, "conditions", json_causes(naming, answer, &answer->conditions));
	store_set(object, "notes", json_causes(naming, answer, &answer->notes));
	return object;
}

static void add_packages(json_t *array, const struct stack *stack, size_t target_count)
{
	vec_each(item, &stack->packages) {
		const struct stack_package *package = *item;

		if (!package->package)
			continue;

		json_t *object = json_object(), *paths = json_array(), *answers = json_array();
		vec_each(set, &package->sets)
			vec_each(file, &(*set)->files)
				store_append(paths, store_string((*file)->file->path));
		for (size_t i = 0; i < target_count; i++) {
			json_t *answer = json_object();

			store_set_string(answer, "answer", answer_names[package->answers[i]]);
			store_append(answers, answer);
		}
		store_set_string(object, "name", package->package->name);
		store_set_string(object, "version", package->package->version);
		store_set_string(object, "format", package_format_names[package->package->format]);
		store_path(object, "path", package->package->path);
		store_set_bool(object, "installed", package->package->is_installed);
		store_set_number(object, "device_code_size", package->device_code_size);
		store_set(object, "paths", paths);
		store_set(object, "answers", answers);
		store_append(array, object);
	}
}

static void add_chosen(json_t *array, const struct stack *stack, size_t target_count)
{
	vec_each(role, &stack->roles) {
		if (!role->is_shown)
			continue;
		json_t *object = json_object(), *answers = json_array();

		for (size_t i = 0; i < target_count; i++)
			store_append(answers,
				     json_pack("{s:s}", "answer", answer_names[role->answers[i]]));
		store_set_string(object, "name", role->package->name);
		store_set_string(object, "version", role->package->version);
		store_set_bool(object, "processor_only", role->processor_only);
		store_set(object, "answers", answers);
		store_set(object, "run",
			  role->package->run ? store_run(role->package->run) : json_null());
		store_append(array, object);
	}
}

static void append_components(json_t *array, const struct stack *stack)
{
	vec_each(component, &stack->components) {
		json_t *object = json_object();

		store_set_string(object, "name", component->title);
		store_set_string(object, "version", component->version);
		store_path(object, "path", component->file->path);
		store_append(array, object);
	}
}

static void add_system_needs(json_t *array, const struct stack *stack, struct index *seen)
{
	vec_each(file, &stack->files)
		vec_each(fault, &(*file)->faults)
			if (fault_is_system_need(fault) && index_add_text(seen, fault->need, NULL))
				store_append(array, store_string(fault->need));
}

static json_t *skipped_json(unsigned facts)
{
	json_t *array = json_array();

	for (size_t i = 0; i < named_kind_count(); i++)
		if (named_kind_at(i).facts & ~facts)
			store_append(array, store_string(named_kind_at(i).name));
	return array;
}

void json_add_answers(json_t *object, const struct naming *naming, const struct stacks *stacks,
		      const struct stack *stack)
{
	json_t *answers = json_array(), *packages = json_array(), *chosen = json_array(),
	       *components = json_array(), *needs = json_array();
	SCOPED(index_deinit) struct index seen = { 0 };
	const struct answer *anywhere = stack ? stack->without_target : stacks->without_target;
	unsigned facts = FACTS_ALL;

	for (size_t i = 0; i < stacks->targets->count; i++)
		store_append(answers,
			     answer_json(naming, stack ? &stack->answers[i] : &stacks->answers[i]));
	vec_each(each, &stacks->each) {
		if (stack && *each != stack)
			continue;
		add_packages(packages, *each, stacks->targets->count);
		add_chosen(chosen, *each, stacks->targets->count);
		append_components(components, *each);
		add_system_needs(needs, *each, &seen);
		facts &= (*each)->facts;
	}
	store_set(object, "answers", answers);
	store_set(object, "packages", packages);
	store_set(object, "chosen", chosen);
	store_set(object, "link_causes", json_causes(naming, anywhere, &anywhere->causes));
	store_set(object, "link_conditions", json_causes(naming, anywhere, &anywhere->conditions));
	store_set(object, "link_notes", json_causes(naming, anywhere, &anywhere->notes));
	store_set(object, "needs_from_system", needs);
	store_set_bool(object, "links_known", facts & FACTS_LINKS);
	store_set(object, "skipped", skipped_json(facts));
	store_set(object, "components", components);
}

void json_add_answers_of_machine(json_t *object, const struct stacks *stacks)
{
	const struct naming naming = { .most_named = MOST_NAMED };
	json_t *answers = json_array();

	for (size_t i = 0; i < stacks->targets->count; i++)
		store_append(answers, answer_json(&naming, &stacks->answers[i]));
	store_set(object, "answers", answers);
	store_set(object, "causes",
		  json_causes(&naming, stacks->without_target, &stacks->without_target->causes));
}
