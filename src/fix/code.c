/* The fixes that depend on the machine. A driver is offered only after the fault has been looked
 * for on it, and was gone. */
#include "fix/command.h"
#include "fix/kinds.h"
#include "model/supplier.h"
#include "predict/drivers.h"
#include "predict/verdict.h"
#include "stack/image.h"

/* The newest toolkit whose SASS the driver runs. */
static unsigned newest_toolkit_for(const struct driver *driver)
{
	const struct release *release = release_newest();

	while (release > release_table && !driver_runs_toolkit(driver, release->cuda, false))
		release--;
	return release->cuda;
}

/* The toolkits that build for the GPU and run on the driver. False if there is none. */
static bool toolkits_for(const struct target *target, struct fix *fix)
{
	const struct arch_facts *gpu = arch_find(target->sm);
	unsigned last = newest_toolkit_for(&target->driver);

	if (gpu && gpu->last_toolkit)
		last = MIN(last, gpu->last_toolkit);
	fix->arch = (struct arch){ target->sm };
	fix->first = gpu ? gpu->first_toolkit : 0;
	/* Thor had another number before CUDA 13. */
	if (target->sm == SM_THOR && last < fix->first) {
		fix->arch.sm = SM_THOR_OLD;
		fix->first = arch_first_toolkit(fix->arch);
	}
	fix->last = last < release_newest()->cuda ? last : 0;
	return fix->first <= last;
}

static void add_build(fix_list *fixes, const struct stack_file *file, const struct target *target,
		      enum fix_kind kind)
{
	struct fix fix = { kind, .is_for_builder = is_builders(file) };

	if (toolkits_for(target, &fix) &&
	    (target->observed || driver_serves_gpu(&target->driver, target->sm)))
		*vec_push(fixes) = fix;
}

static void add_unset(fix_list *fixes, enum variable variable)
{
	*vec_push(fixes) =
		(struct fix){ FIX_UNSET, .subject = variable_names[variable], .is_tried = true };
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
	const struct profile *profile = &file->profile;
	bool toolkit_is_too_new =
		!driver_runs_toolkit(&target->driver, profile->newest_toolkit, false);

	if ((target->settings.force_jit || target->settings.disable_jit) &&
	    loads_without_settings(file, target))
		add_unset(fixes, target->settings.force_jit ? VARIABLE_FORCE_PTX_JIT :
							      VARIABLE_DISABLE_PTX_JIT);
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

static void add_driver(fix_list *fixes, struct driver_range range)
{
	if (range.first)
		*vec_push(fixes) =
			(struct fix){ FIX_DRIVER, range.first, range.last, .is_tried = true };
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

	add_driver(ret, range);
	add_file_fixes(ret, account->file, account->target, verdict->cause.reason);
	return range.nearest;
}

/* False if the driver does not start there, or does not serve the GPU. */
static bool arrives(const struct stack *stack, const struct target *host, struct target *ret)
{
	SCOPED(faults_deinit) struct faults faults = { .arrival =
							       image_arrival(stack, host, false) };

	if (stack->compat)
		faults_on(stack, host, &faults);
	*ret = faults.arrival.target;
	return !faults.arrival.status && driver_serves_gpu(&host->driver, host->sm);
}

static bool ends_failing_code(const struct target *host, const void *context)
{
	const struct cause *cause = context;
	struct target target;

	if (!arrives(cause->stack, host, &target))
		return false;
	vec_each(fault, &cause->faults)
		if (code_answer_on(set_best_on(fault->file->set, &target), &target).kind >=
		    MIN(fault->weight, ANSWER_UNKNOWN))
			return false;
	return true;
}

void fix_code(const struct fixer *fixer)
{
	const struct cause *cause = fixer->cause;
	const struct fault *fault = cause->fault;
	enum reason reason = fault->code.load.reason;

	if (reason != REASON_DAMAGED)
		add_driver(cause->fixes,
			   drivers_nearest(fixer->answer->host, reason == REASON_GPU_DROPPED,
					   ends_failing_code, cause));
	/* No build of the package that holds such a part can give it a GPU that it was never meant
	 * for. */
	if (fault->extent == EXTENT_OPTIONAL_LIBRARY ?
		    stack_file_lowest_gpu(fault->file) <= cause->target->sm :
		    fault->extent != EXTENT_OPTIONAL_MODULE)
		add_file_fixes(cause->fixes, fault->file, cause->target, reason);
	if (fault->weight == ANSWER_FAILS)
		fix_by_makers_build(fixer);
}

void fix_processor(const struct fixer *fixer)
{
	if (fixer->cause->fault->weight != ANSWER_UNKNOWN)
		add_fix(fixer,
			(struct fix){ FIX_BUILD_FOR_CPU,
				      .subject = cpu_names[fixer->cause->target->cpu],
				      .is_for_builder = is_builders(fixer->cause->fault->file) });
}

/* Whether no fault of the cause's kind is left. Those that come before any code must not give way
 * to another failure. */
static bool ends_kind(const struct target *host, const void *context)
{
	const struct cause *cause = context;
	SCOPED(faults_deinit) struct faults faults;

	faults_on(cause->stack, host, &faults);
	vec_each(fault, &faults.list)
		if (fault->kind == cause->fault->kind && fault->subject == cause->fault->subject)
			return false;
	return !faults.arrival.status && driver_serves_gpu(&host->driver, host->sm) &&
	       (cause->fault->kind > FAULT_CODE || faults.answer <= ANSWER_LIMITED);
}

void fix_compiler(const struct fixer *fixer)
{
	const struct cause *cause = fixer->cause;
	const struct file *compiler = cause->fault->subject;
	struct fix fix = { FIX_COMPILER,
			   .subject = compiler_names[compiler_of(base_name(compiler->path))] };

	add_driver(cause->fixes, drivers_nearest(fixer->answer->host, false, ends_kind, cause));
	if (toolkits_for(cause->target, &fix))
		add_fix(fixer, fix);
}

/* NVRTC's wheels and conda packages are numbered as their CUDA release is. */
void fix_runtime_ptx(const struct fixer *fixer)
{
	const struct cause *cause = fixer->cause;
	const struct package *owner = cause->fault->supplier->owner;
	unsigned newest = cause->target->driver.cuda;
	struct fix fix = { FIX_COMPILER, .subject = compiler_names[COMPILER_NVRTC] };

	if (toolkits_for(cause->target, &fix) && fix.first <= newest &&
	    version_major(newest) == version_major(cause->fault->supplier->compiler_release)) {
		bool is_conda = owner && owner->format == PACKAGE_CONDA;
		const char *release =
			owner && owner->name ?
				arena_printf(fixer->arena, is_conda ? "%s=%s" : "%s==%s.*",
					     is_conda ? "cuda-version" : owner->name,
					     version_label(newest).text) :
				NULL;

		fix.first = fix.last = newest;
		if (release && supplier_is_named(file_library_name(cause->fault->supplier).library,
						 owner->name))
			fix.command = command_install(
				(struct installer){ cause->fault->environment, owner },
				INSTALL_PLAIN, &(name_list){ &release, 1 }, fixer->arena);
		add_fix(fixer, fix);
	}
	add_driver(cause->fixes, drivers_nearest(fixer->answer->host, false, ends_kind, cause));
}

void fix_image_requirement(const struct fixer *fixer)
{
	if (fixer->cause->fault->code_would_load)
		add_fix(fixer, (struct fix){ FIX_SET, .subject = "NVIDIA_DISABLE_REQUIRE=1",
					     .is_tried = true });
	add_driver(fixer->cause->fixes,
		   drivers_nearest(fixer->answer->host, false, ends_kind, fixer->cause));
}

void fix_image_capabilities(const struct fixer *fixer)
{
	add_fix(fixer,
		(struct fix){ FIX_SET, .subject = "NVIDIA_DRIVER_CAPABILITIES=compute,utility",
			      .is_tried = true });
}

/* Without the image's libcuda, the files must load on the host's own. */
static bool loads_without_compat(const struct stack *stack, const struct target *host)
{
	struct stack bare = *stack;

	bare.compat = bare.stub = NULL;
	bare.compat_is_forced = false;
	return stack_answer_on(&bare, host) <= ANSWER_LIMITED;
}

void fix_compat_library(const struct fixer *fixer)
{
	const struct cause *cause = fixer->cause;

	if (cause->fault->depends_on_runtime && !cause->fault->status) {
		add_fix(fixer, (struct fix){ FIX_NVIDIA_RUNTIME, .is_tried = true });
	} else if (loads_without_compat(cause->stack, fixer->answer->host)) {
		add_fix(fixer, (struct fix){ FIX_LEAVE_OFF_PATH,
					     .subject = folder_as_typed(cause->fault->subject,
									fixer->arena),
					     .is_tried = true });
		return;
	}
	add_driver(cause->fixes, drivers_nearest(fixer->answer->host, true, ends_kind, cause));
}
