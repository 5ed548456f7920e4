/* What ends a failure. A driver is offered only after the failure has been looked for on it, and
 * was gone. */
#include "base/path.h"
#include "predict/drivers.h"
#include "predict/verdict.h"
#include "stack/internal.h"

const char *const fix_kind_names[FIX_KIND_COUNT] = {
	[FIX_DRIVER] = "driver",
	[FIX_BUILD_FOR_GPU] = "build-for-gpu",
	[FIX_BUILD_FOR_DRIVER] = "build-for-driver",
	[FIX_BUILD_FOR_CPU] = "build-for-cpu",
	[FIX_BUILD_FOR_TORCH] = "build-for-torch",
	[FIX_BUILD_WITHOUT_NVCC] = "build-without-nvcc",
	[FIX_BUILD_WITHOUT_ZSTD] = "build-without-zstd",
	[FIX_BUILD_WITHOUT_CONCAT] = "build-without-concat",
	[FIX_BUILD_WITH_DEVICE_LINK] = "build-with-device-link",
	[FIX_REPACK] = "repack",
	[FIX_COMPILER] = "compiler",
	[FIX_INSTALL] = "install",
	[FIX_REINSTALL] = "reinstall",
	[FIX_UNSET] = "unset-variable",
	[FIX_SET] = "set-variable",
	[FIX_LEAVE_OFF_PATH] = "leave-off-path",
	[FIX_NVIDIA_RUNTIME] = "nvidia-runtime",
};

/* Whoever installed a package cannot rebuild it, and nobody outside NVIDIA can rebuild NVIDIA's
 * libraries. */
static bool is_builders(const struct stack_file *file)
{
	return !file->library &&
	       (!file->file->owner || (file->stack && file->stack->options->for_builder));
}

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
	*vec_push(fixes) = (struct fix){ FIX_UNSET, .subject = variable_names[variable] };
}

static bool loads_without_settings(const struct stack_file *file, const struct target *target)
{
	struct target plain = *target;

	plain.settings.force_jit = plain.settings.disable_jit = false;
	return file_answer_on(file, &plain).kind < file_answer_on(file, target).kind ||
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
	case REASON_PROCESSOR:
		*vec_push(fixes) =
			(struct fix){ FIX_BUILD_FOR_CPU, .subject = cpu_names[target->cpu],
				      .is_for_builder = is_builders(file) };
		break;
	default:
		break;
	}
}

static void add_driver(fix_list *fixes, struct driver_range range)
{
	if (range.first)
		*vec_push(fixes) = (struct fix){ FIX_DRIVER, range.first, range.last };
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

void fixes_for_verdict(struct file_account *account)
{
	const struct verdict *verdict = &account->answer.verdict;

	if (verdict->kind < VERDICT_PARTIAL || verdict->kind == VERDICT_NONE ||
	    verdict->cause.reason == REASON_DAMAGED)
		return;

	struct driver_range range =
		drivers_nearest(account->target, verdict->cause.reason == REASON_GPU_DROPPED,
				ends_verdict, account);
	account->fix_driver = range.nearest;
	add_driver(&account->fixes, range);
	add_file_fixes(&account->fixes, account->file, account->target, verdict->cause.reason);
}

static bool ends_cause(const struct target *host, const void *context)
{
	const struct cause *cause = context;
	const struct stack *stack = cause->stack;
	struct arrival arrival = stack->compat ? stack_judge(stack, host).arrival :
						 image_arrival(stack, host, false);
	struct label variable;

	if (arrival.status || !driver_serves_gpu(&host->driver, host->sm))
		return false;
	if (cause->reason == REASON_COMPILER)
		return !compiler_unfit(stack, &arrival.target,
				       compiler_of(base_name(cause->subject->path)));
	if (cause->reason == REASON_IMAGE_REQUIREMENT)
		return image_requirements(stack->rootfs, host, &variable) == REQUIREMENT_MET &&
		       stack_judge(stack, host).kind <= ANSWER_LIMITED;
	if (cause->reason == REASON_COMPAT_LIBRARY) {
		struct judged judged = stack_judge(stack, host);

		return judged.kind <= ANSWER_LIMITED && !judged.depends_on_runtime;
	}
	vec_each(lost, &cause->files)
		if (set_answer_on(lost->file->set, &arrival.target).answer.kind >=
		    MIN(cause->kind, ANSWER_UNKNOWN))
			return false;
	return true;
}

static void add_compiler(struct cause *cause, const struct target *target)
{
	struct fix fix = { FIX_COMPILER,
			   .subject =
				   compiler_names[compiler_of(base_name(cause->subject->path))] };

	if (toolkits_for(target, &fix))
		*vec_push(&cause->fixes) = fix;
}

static void add_leaving_off_path(struct cause *cause, struct arena *arena)
{
	const char *inner = cause->subject->path + strlen(cause->stack->rootfs->path);

	*vec_push(&cause->fixes) =
		(struct fix){ FIX_LEAVE_OFF_PATH,
			      .subject = arena_printf(arena, "/%.*s", (int)path_folder_size(inner),
						      inner) };
}

/* Without the image's libcuda, the files must load on the host's own. */
static bool loads_without_compat(const struct stack *stack, const struct target *host)
{
	struct stack bare = *stack;

	bare.compat = bare.stub = NULL;
	bare.compat_is_forced = false;
	return stack_judge(&bare, host).kind <= ANSWER_LIMITED;
}

static void fixes_for_image(struct cause *cause, const struct answer *answer, struct arena *arena)
{
	if (cause->reason == REASON_IMAGE_REQUIREMENT) {
		if (cause->code_would_load)
			*vec_push(&cause->fixes) =
				(struct fix){ FIX_SET, .subject = "NVIDIA_DISABLE_REQUIRE=1" };
	} else if (cause->depends_on_runtime && !cause->status) {
		*vec_push(&cause->fixes) = (struct fix){ FIX_NVIDIA_RUNTIME };
	} else if (cause->reason == REASON_STUB_LIBRARY ||
		   loads_without_compat(cause->stack, answer->host)) {
		add_leaving_off_path(cause, arena);
		return;
	}
	add_driver(&cause->fixes,
		   drivers_nearest(answer->host, cause->reason == REASON_COMPAT_LIBRARY, ends_cause,
				   cause));
}

/* No build of the package that holds such a library can give it an older GPU. */
static bool is_below_optional_library(const struct cause *cause, const struct target *target)
{
	return cause->extent == EXTENT_OPTIONAL_LIBRARY &&
	       stack_file_lowest_gpu(cause->files.at->file) > target->sm;
}

void fixes_for_cause(struct cause *cause, const struct answer *answer, struct arena *arena)
{
	if (cause->link_fault) {
		fixes_for_link_fault(cause->link_fault, &cause->fixes, arena);
		return;
	}
	if (cause->reason >= REASON_IMAGE_REQUIREMENT) {
		fixes_for_image(cause, answer, arena);
		return;
	}
	if (cause->reason != REASON_PROCESSOR && cause->reason != REASON_DAMAGED)
		add_driver(&cause->fixes,
			   drivers_nearest(answer->host, cause->reason == REASON_GPU_DROPPED,
					   ends_cause, cause));
	if (cause->reason == REASON_COMPILER)
		add_compiler(cause, &answer->target);
	else if (!is_below_optional_library(cause, &answer->target))
		add_file_fixes(&cause->fixes, cause->files.at->file, &answer->target,
			       cause->reason);
}
