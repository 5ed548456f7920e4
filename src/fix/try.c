#include "fix/try.h"

#include <string.h>

#include "faults/judge.h"
#include "fix/command.h"
#include "fix/plan_result.h"
#include "package/torch.h"
#include "predict/drivers.h"
#include "predict/verdict.h"

struct attempt {
	const struct cause *cause;
	const edit_list *edits;
};

/* Applies the edits to copies of the machine and the stack, and judges those. */
static bool ends_cause(const struct target *machine, const void *context)
{
	const struct attempt *attempt = context;
	struct stack stack = *attempt->cause->stack;
	struct stack_options options = *stack.options;
	struct target changed = *machine;
	SCOPED(faults_deinit) struct faults after = { 0 };
	bool sets_only_variables = true;

	stack.options = &options;
	options.is_hypothetical = true;
	changed.troubled = NULL;
	vec_each(edit, attempt->edits) {
		sets_only_variables &= edit->kind == EDIT_VARIABLE;
		if (edit->kind == EDIT_VARIABLE &&
		    succeeded(variables_set(&options.variables, edit->text)))
			variables_apply(&options.variables, &changed.settings);
		if (edit->kind == EDIT_MACHINES_LIBCUDA)
			stack.compat = stack.stub = NULL;
		if (edit->kind == EDIT_MACHINES_LIBCUDA || edit->kind == EDIT_OCI_LIBCUDA)
			stack.compat_is_forced = stack.compat;
	}
	if (!sets_only_variables && !driver_serves_gpu(&machine->driver, machine->sm))
		return false;
	faults_on(&stack, &changed, &after);
	return cause_is_ended(attempt->cause, &after, sets_only_variables);
}

/* No target changes this, so each pair of a link and a package is judged once. */
static bool import_order_mends(struct stacks *stacks, const struct cause *cause,
			       const struct package *first, struct index *known)
{
	uintptr_t key[] = { (uintptr_t)cause->fault->link, (uintptr_t)first, false };

	if (index_find(known, key, sizeof(key), NULL))
		return false;
	key[2] = true;
	if (index_find(known, key, sizeof(key), NULL))
		return true;

	SCOPED(plan_result_deinit) struct plan_result result;
	plan_result_init(
		&result,
		&(struct plan){ .base = cause->fault->environment, .imported_first = first },
		stacks);
	key[2] = !plan_result_wants(&result, cause->fault->need);
	index_add(known, key, sizeof(key), NULL);
	return key[2];
}

/* Tells whether the fix is still worth offering. */
static bool try_fix(struct stacks *stacks, const struct cause *cause, const struct target *machine,
		    struct fix *fix, struct index *import_orders)
{
	const struct attempt attempt = { cause, &fix->edits };
	enum edit_kind kind = fix->edits.count ? fix->edits.at->kind : EDIT_INSTALL;

	if (kind == EDIT_NEWER_DRIVER || kind == EDIT_ANY_DRIVER) {
		struct driver_range range =
			drivers_nearest(machine, kind == EDIT_ANY_DRIVER, ends_cause, &attempt);

		fix->first = range.first;
		fix->last = range.last;
		return fix->is_tried = range.first;
	}
	if (kind >= EDIT_VARIABLE)
		return fix->is_tried = ends_cause(machine, &attempt);
	if (kind == EDIT_IMPORT_FIRST)
		return fix->is_tried = import_order_mends(stacks, cause, fix->edits.at->package,
							  import_orders);
	/* What installs something takes the catalog to try, and the search does that for all causes
	 * together. */
	fix->command = fix->command ? fix->command :
				      command_of_edits(&fix->edits, cause->fault->environment,
						       &stacks->arena);
	return true;
}

void fixes_try(struct stacks *stacks, const struct cause *cause, const struct answer *answer,
	       struct index *import_orders)
{
	bool has_tried = false;
	size_t kept = 0;

	vec_each(fix, cause->fixes) {
		if ((fix->is_last_resort && has_tried) ||
		    !try_fix(stacks, cause, answer->machine, fix, import_orders))
			continue;
		has_tried |= fix->is_tried;
		cause->fixes->at[kept++] = *fix;
	}
	cause->fixes->count = kept;
	vec_freeze(cause->fixes, &stacks->arena);
}

/* As it is typed; in an environment that is on no disk, below its site-packages. */
static const char *folder_in(const struct environment *environment, const char *folder,
			     struct arena *arena)
{
	if (environment->is_assembled && environment->sites.count &&
	    skip_prefix(&folder, environment->sites.at[0]))
		return arena_text(arena, folder, strlen(folder) - ends_with(folder, "/"));
	return path_as_typed(folder, environment->space, arena);
}

static const char *specification_of_step(const struct plan *plan, const struct step *step,
					 struct arena *arena)
{
	struct package release = *step->record->package;

	if (step->extras)
		release.name = arena_printf(arena, "%s[%s]", release.name, step->extras);
	release.build = same_text(release.name, "cuda-version") ?
				NULL :
				record_build_for(step->record, &plan->platform);
	return specification_of_release(&release, arena);
}

struct fix fix_of_plan(const struct plan *plan, const struct package *like, struct arena *arena)
{
	const char *build = plan->platform.torch_build.text;
	unsigned cuda = torch_cuda_of_build(build);
	struct fix fix = { cuda		    ? FIX_MAKERS_BUILD :
			   plan->reinstalls ? FIX_REINSTALL :
					      FIX_RELEASES,
			   cuda, cuda, .is_tried = true };
	SCOPED(text_deinit) struct text folders = { 0 };

	if (plan->dropped)
		*vec_push(&fix.edits) = (struct edit){ EDIT_REMOVE, .package = plan->dropped };
	vec_each(step, &plan->steps) {
		if (step->is_named)
			*vec_push(&fix.edits) =
				(struct edit){ plan->reinstalls ? EDIT_REINSTALL : EDIT_INSTALL,
					       specification_of_step(plan, step, arena), like };
		/* Its files were never read. */
		fix.is_tried &= !step->record->package->is_declared;
		if (step->is_named && step->is_chosen)
			*vec_push(&fix.releases) = step->record->package;
	}
	if (cuda)
		*vec_push(&fix.edits) = (struct edit){ EDIT_INDEX, arena_string(arena, build) };
	vec_each(folder, &plan->added_folders) {
		*vec_push(&fix.edits) =
			(struct edit){ EDIT_ADD_FOLDER, folder_in(plan->base, *folder, arena) };
		text_join(&folders, ":", "%s", folder_in(plan->base, *folder, arena));
	}
	vec_freeze(&fix.releases, arena);
	vec_freeze(&fix.edits, arena);
	fix.command = command_of_edits(&fix.edits, plan->base, arena);
	fix.dropped = plan->dropped ? plan->dropped->name : NULL;
	fix.added_folders = arena_string(arena, folders.data);
	fix.removed_folder = plan->removed_folder ?
				     path_as_typed(plan->removed_folder, plan->base->space, arena) :
				     NULL;
	if (plan->steps.count) {
		fix.subject = plan->steps.at->record->package->name;
	} else {
		fix.kind = folders.size ? FIX_ADD_TO_PATH : FIX_LEAVE_OFF_PATH;
		fix.subject = folders.size ? fix.added_folders : fix.removed_folder;
	}
	return fix;
}
