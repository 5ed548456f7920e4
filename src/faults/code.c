#include "faults/code.h"

#include "predict/drivers.h"
#include "predict/verdict.h"
#include "stack/code.h"
#include "stack/roles.h"

static bool suits_processor(const struct file *file, const struct target *target)
{
	if (target->is_arm_product && file->format == FORMAT_PE)
		return false;
	return !target->cpu || !file->machine || same_text(file->machine, cpu_names[target->cpu]);
}

/* A package may hold builds for several processors, and then only the right one is loaded. */
static bool has_sibling_for_processor(const struct stack_file *file, const struct target *target)
{
	if (!file->package || !file->package->package)
		return false;
	vec_each(set, &file->package->sets)
		vec_each(other, &(*set)->files)
			if (stack_file_counts(*other) && (*other)->file->machine &&
			    suits_processor((*other)->file, target))
				return true;
	return false;
}

static bool find_other_processor(const struct stack_file *file, const struct target *target,
				 const struct code_answer *code, struct fault *fault)
{
	(void)code;
	if (suits_processor(file->file, target) || file->file->problems.count)
		return false;
	if (file->file->rootfs && file->file->rootfs->has_other_platforms)
		fault->weight = ANSWER_UNKNOWN;
	else if (has_sibling_for_processor(file, target))
		fault->weight = WEIGHT_NOTE;
	else if (file->is_optional_library)
		fault->weight = ANSWER_LIMITED;
	return true;
}

static void say_processor(const struct explainer *explainer)
{
	const struct file *file = explainer->fault->file->file;
	const struct target *target = explainer->cause->target;
	const char *built_for =
		file->format == FORMAT_PE && target->is_arm_product ? "Windows" : file->machine;

	text_printf(explainer->text, "%s was built for %s, and ",
		    name_of_owner(explainer->naming, file).text, built_for);
	if (target->is_arm_product)
		text_printf(explainer->text,
			    "this GPU comes only with an Arm processor (aarch64) and Linux.");
	else
		text_printf(explainer->text, "this machine's processor is %s.",
			    cpu_names[target->cpu]);
	if (explainer->fault->weight == ANSWER_UNKNOWN)
		text_printf(explainer->text,
			    " The image has other platforms; --platform picks one.");
}

static void propose_processor(const struct proposer *proposer)
{
	if (proposer->cause->fault->weight != ANSWER_UNKNOWN)
		propose(proposer, (struct fix){ FIX_BUILD_FOR_CPU,
						.subject = cpu_names[proposer->cause->target->cpu],
						.is_for_builder = is_builders(
							proposer->cause->fault->file) });
}

static bool is_of_old_driver(enum reason reason)
{
	return reason == REASON_RUNTIME_TOO_NEW || reason == REASON_DRIVER_FUNCTION ||
	       reason == REASON_SASS_TOO_NEW || reason == REASON_ZSTD || reason == REASON_GROUP ||
	       reason == REASON_PTX_TOO_NEW;
}

/* What no driver mends comes first: whoever updated theirs would only meet that next. */
static bool find_failing_code(const struct stack_file *file, const struct target *target,
			      const struct code_answer *code, struct fault *fault)
{
	struct code_answer there;

	if (code->kind == ANSWER_FAILS && is_of_old_driver(code->load.reason)) {
		struct target newest = target_on_newest_driver(target);

		there = code_answer_on(file, &newest);
		if (there.kind == ANSWER_FAILS && there.load.reason == REASON_NO_IMAGE &&
		    there.extent == EXTENT_MAIN) {
			EVIDENCE(struct code_evidence, fault)->is_beyond_drivers = true;
			code = &there;
		}
	}
	fault->weight = code->kind;
	fault->extent = code->extent;
	fault->reason = code->load.reason;
	fault->status = code->load.status;
	fault->assumption = code->load.assumption;
	if (code->is_for_other_gpus)
		fault->weight = WEIGHT_NOTE;
	return code->kind >= ANSWER_LIMITED;
}

/* The loader binds a driver's function as it does any other symbol. */
static enum stage stage_of_code(const struct fault *fault)
{
	return fault->reason == REASON_DRIVER_FUNCTION ? STAGE_SYMBOLS : STAGE_CODE;
}

static void gather_accounts(struct cause *cause, struct arena *arena)
{
	struct code_evidence *first = EVIDENCE(struct code_evidence, cause->faults.at);
	const struct coverage *coverage = stack_file_coverage(cause->fault->file);
	uint64_t served = (coverage->native | coverage->jit) & gpus_discrete();
	struct target newest = target_on_newest_driver(cause->target);

	first->lowest_gpu = stack_file_lowest_gpu(cause->fault->file);
	each_gpu(row, served ? served : coverage->partial & gpus_discrete())
		first->highest_gpu = MAX(first->highest_gpu, gpu_sm(row));
	vec_each(fault, &cause->faults) {
		struct code_evidence *evidence = EVIDENCE(struct code_evidence, fault);

		if (evidence != first && fault->extent != EXTENT_KERNELS)
			continue;

		struct file_account account = code_account_on(
			fault->file,
			evidence->is_beyond_drivers ? arena_copy(arena, &newest, sizeof(newest)) :
						      cause->target,
			arena);
		evidence->account = arena_copy(arena, &account, sizeof(account));
	}
}

/* Another variant may be the best there. */
static bool code_is_mended(const struct cause *cause, const struct faults *after)
{
	const struct target *target = &after->start.target;

	vec_each(fault, &cause->faults)
		if (code_answer_on(set_best_on(fault->file->set, target), target).kind >=
		    MIN(fault->weight, ANSWER_UNKNOWN))
			return false;
	return true;
}

static void add_build(fix_list *fixes, const struct stack_file *file, const struct target *target,
		      enum fix_kind kind)
{
	struct fix fix = { kind, .is_for_builder = is_builders(file) };

	if (toolkits_for(target, &fix) &&
	    (target->observed || driver_serves_gpu(&target->driver, target->sm)))
		*vec_push(fixes) = fix;
}

static bool loads_without_settings(const struct stack_file *file, const struct target *target)
{
	struct target plain = *target;

	plain.settings.force_jit = plain.settings.disable_jit = false;
	return code_answer_on(file, &plain).kind < code_answer_on(file, target).kind ||
	       verdict_on(&file->profile, &plain, NULL).kind <
		       verdict_on(&file->profile, target, NULL).kind;
}

/* The fixes that lie in the file's build, or in the variables. */
static void add_file_fixes(fix_list *fixes, const struct stack_file *file,
			   const struct target *target, enum reason reason)
{
	static struct edit unset[] = { { EDIT_VARIABLE, "CUDA_DISABLE_PTX_JIT=0" },
				       { EDIT_VARIABLE, "CUDA_FORCE_PTX_JIT=0" } };
	const struct profile *profile = &file->profile;
	bool toolkit_is_too_new =
		!driver_runs_toolkit(&target->driver, profile->newest_toolkit, false);

	if ((target->settings.force_jit || target->settings.disable_jit) &&
	    loads_without_settings(file, target))
		*vec_push(fixes) =
			(struct fix){ FIX_UNSET,
				      .subject = variable_names[target->settings.force_jit ?
									VARIABLE_FORCE_PTX_JIT :
									VARIABLE_DISABLE_PTX_JIT],
				      .edits = { &unset[target->settings.force_jit], 1 } };
	/* Under forced JIT, SASS is no help. */
	if (target->settings.force_jit &&
	    (reason == REASON_NO_IMAGE || reason == REASON_PTX_TOO_NEW))
		return;
	switch (reason) {
	case REASON_PTX_TOO_NEW:
		if (!profile->has_kernels && is_builders(file)) {
			add_build(fixes, file, target, FIX_BUILD_WITHOUT_NVCC);
			break;
		}
		/* fall through */
	case REASON_NO_IMAGE:
	case REASON_PTX_TARGET:
	case REASON_JIT_DISABLED:
		add_build(fixes, file, target, FIX_BUILD_FOR_GPU);
		break;
	case REASON_ZSTD:
		add_build(fixes, file, target, FIX_BUILD_WITHOUT_ZSTD);
		break;
	case REASON_RUNTIME_TOO_NEW:
	case REASON_SASS_TOO_NEW:
		add_build(fixes, file, target, FIX_BUILD_FOR_DRIVER);
		break;
	case REASON_GROUP:
		add_build(fixes, file, target,
			  toolkit_is_too_new ? FIX_BUILD_FOR_DRIVER : FIX_BUILD_WITHOUT_CONCAT);
		break;
	case REASON_ARCH_MISMATCH:
		add_build(fixes, file, target, FIX_REPACK);
		break;
	case REASON_DEVICE_LINK_MISSING:
		*vec_push(fixes) = (struct fix){ FIX_BUILD_WITH_DEVICE_LINK,
						 .is_for_builder = is_builders(file) };
		break;
	default:
		break;
	}
}

static bool ends_verdict(const struct target *target, const void *context)
{
	const struct file_account *account = context;
	const struct profile *profile = &account->file->profile;
	const struct verdict *before = &account->answer.verdict;
	struct verdict after = verdict_on(profile, target, NULL);

	if (after.kind == VERDICT_FAILS || after.kind == VERDICT_UNKNOWN ||
	    (after.gaps[GAP_NEEDS_DRIVER] && !profile->by_embedded))
		return false;
	if (before->kind != VERDICT_PARTIAL)
		return true;
	return after.kind != VERDICT_PARTIAL ||
	       (load_is_refused(before->cause) && verdict_loaded(&after) > verdict_loaded(before));
}

unsigned fixes_for_verdict(const struct file_account *account, fix_list *ret)
{
	const struct verdict *verdict = &account->answer.verdict;

	if (verdict->kind < VERDICT_PARTIAL || verdict->kind == VERDICT_NONE ||
	    verdict->cause.reason == REASON_DAMAGED)
		return 0;

	struct driver_range range =
		drivers_nearest(account->target, verdict->cause.reason == REASON_GPU_DROPPED,
				ends_verdict, account);

	if (range.first)
		*vec_push(ret) = (struct fix){ FIX_DRIVER, range.first, range.last };
	add_file_fixes(ret, account->file, account->target, verdict->cause.reason);
	return range.nearest;
}

static void propose_code(const struct proposer *proposer)
{
	const struct cause *cause = proposer->cause;
	const struct fault *fault = cause->fault;

	if (fault->reason != REASON_DAMAGED)
		propose_driver(proposer, fault->reason == REASON_GPU_DROPPED);
	/* No build of the package that holds such a part can give it a GPU that it was never meant
	 * for. */
	if (fault->extent == EXTENT_OPTIONAL_LIBRARY ?
		    EVIDENCE(struct code_evidence, fault)->lowest_gpu <= cause->target->sm :
		    fault->extent != EXTENT_OPTIONAL_MODULE)
		add_file_fixes(cause->fixes, fault->file, cause->target, fault->reason);
}

/* No GPU loads such a file, so it is told even where none is named. */
static void find_missing_device_links(const struct stack *stack, struct fault like, fault_list *ret)
{
	vec_each(set, &stack->sets) {
		const struct stack_file *file = (*set)->files.at[0];
		bool is_missing = !(*set)->exclusion && !file->is_plug_in;

		vec_each(variant, &(*set)->files)
			is_missing &= (*variant)->file->device_link_missing;
		if (is_missing)
			*vec_push(ret) = (struct fault){ like.kind,
							 like.weight,
							 EXTENT_MAIN,
							 REASON_DEVICE_LINK_MISSING,
							 file,
							 file->file->owner,
							 .assumption = ASSUME_NO_OTHER_LINK };
	}
}

static void say_missing_device_link(const struct explainer *explainer)
{
	text_printf(explainer->text,
		    "%s was compiled with -rdc but never device-linked, so it cannot be opened.",
		    name_of_file(explainer->naming, explainer->fault->file->file).text);
	explainer->ret->error = "undefined symbol: __cudaRegisterLinkedBinary_...";
}

static void propose_device_link(const struct proposer *proposer)
{
	propose(proposer, (struct fix){ FIX_BUILD_WITH_DEVICE_LINK,
					.is_for_builder = is_builders(proposer->fault->file) });
}

/* What the machine is asked to supply may itself be beyond it. */
static bool find_impossible_library(const struct stack_file *file, const struct target *target,
				    const struct code_answer *code, struct fault *fault)
{
	const struct arch_facts *gpu = arch_find(target->sm);

	vec_each(want, &file->faults) {
		if (code->kind == ANSWER_FAILS || want->weight != WEIGHT_CONDITION || !want->link ||
		    want->link->is_opened_later || target->architecture_only)
			continue;

		struct library_name name = library_name_parse(want->need);
		unsigned cuda = VERSION(library_cuda_major(&name), 0);
		bool is_dropped = gpu && gpu->last_toolkit && gpu->last_toolkit < cuda &&
				  name.library != library_of_word("cudart");

		fault->need = want->need;
		fault->subject = want->subject;
		fault->status = is_dropped ? CUDA_NO_KERNEL_IMAGE : CUDA_INSUFFICIENT_DRIVER;
		if (is_dropped ||
		    (driver_known_cuda(&target->driver) && target->driver.cuda < cuda))
			return true;
	}
	return false;
}

static void say_impossible_library(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(explainer->text, "%s needs %s, which %s.",
		    name_of_owner(explainer->naming, fault->file->file).text,
		    words_library(fault->need).text,
		    fault->status == CUDA_NO_KERNEL_IMAGE ? "no longer serves this GPU" :
							    "this driver is too old for");
	explanation_set_status(explainer->ret, fault->status, 0);
}

static void propose_impossible_library(const struct proposer *proposer)
{
	propose_driver(proposer, false);
	add_build(proposer->cause->fixes, proposer->fault->file, proposer->cause->target,
		  FIX_BUILD_FOR_DRIVER);
}

static const struct fault_kind kinds[] = {
	{ NULL, STAGE_SYMBOLS, ANSWER_FAILS, .without_target = find_missing_device_links,
	  .say = say_missing_device_link, .propose = propose_device_link },
	{ "library-too-new", STAGE_CODE, ANSWER_FAILS, .grouping = BY_PACKAGE,
	  .in_file = find_impossible_library, .say = say_impossible_library,
	  .propose = propose_impossible_library },
	{ "processor", STAGE_PROCESSOR, ANSWER_FAILS, .grouping = ALL_AS_ONE,
	  .in_file = find_other_processor, .say = say_processor, .propose = propose_processor },
	{ NULL, STAGE_CODE, ANSWER_FAILS, .grouping = BY_PACKAGE, .in_file = find_failing_code,
	  .stage_of = stage_of_code, .gather = gather_accounts, .is_ended = code_is_mended,
	  .say = say_failing_code, .propose = propose_code },
};

FAMILY(code_family, kinds);
