#include "predict/load.h"

#include "predict/fit.h"

const char *const outcome_names[OUTCOME_COUNT] = { "native", "jit", "fails", "unknown", "unused" };

const char *const reason_names[REASON_COUNT] = {
	NULL,
	"no-image",
	"ptx-too-new",
	"sass-too-new",
	"zstd-unsupported",
	"jit-disabled",
	"arch-mismatch",
	"runtime-too-new",
	"gpu-dropped",
	"gpu-too-new",
	"device-link-missing",
	"damaged",
	"unknown-image",
	"grouped-image",
	"doubtful-fit",
	"newer-than-tables",
	"conflicting-settings",
	"shared-inputs",
	"newer-toolkit",
	"link-stub",
	"nothing-to-load",
};

const char *const assumption_names[ASSUMPTION_COUNT] = {
	NULL,	       "no-second-try",	  "suffix-skipped", "doubtful-loads-too", "orin-isolated",
	"orin-shares", "thor-alias",	  "newer-major",    "unchosen-zstd",	  "setting-error",
	"no-device",   "runtime-version", "spread",	    "no-spread",	  "no-other-link",
};

struct attempt {
	const struct container *container;
	const struct target *target;
	bool windows;
};

static struct load unknown(enum reason reason)
{
	return load_of(OUTCOME_UNKNOWN, reason, CUDA_OK);
}

static struct load assuming(struct load load, enum assumption assumption, bool condition)
{
	if (condition && !load.assumption)
		load.assumption = assumption;
	return load;
}

/* Rules 7 to 9. @later comes after @earlier in the container. */
static bool outranks(const struct image *later, const struct image *earlier)
{
	if (later->kind != earlier->kind)
		return later->kind == IMAGE_SASS;

	int order = arch_compare(later->arch, earlier->arch);
	return order ? order > 0 : later->kind == IMAGE_PTX;
}

static const struct image *choose(const struct attempt *attempt, enum fit least)
{
	const struct target *target = attempt->target;
	const struct image *best = NULL;

	each_image(image, attempt->container) {
		if (image->kind == IMAGE_SASS && target->settings.force_jit)
			continue;
		if ((!best || outranks(image, best)) &&
		    image_fit(image->kind, image->arch, target->sm, target->driver.cuda) >= least)
			best = image;
	}
	return best;
}

/* Rules 16 and 18. */
static struct load check_sass(const struct attempt *attempt, const struct image *image)
{
	const struct driver *driver = &attempt->target->driver;
	unsigned toolkit = MAX(image->toolkit, image->current_abi ? VERSION(13, 0) : 0);

	if (image->elf_sm && image->elf_sm / 10 != image->arch.sm / 10)
		return load_of(OUTCOME_FAILS, REASON_ARCH_MISMATCH, CUDA_INVALID_SOURCE);
	if (driver_runs_toolkit(driver, toolkit, attempt->windows))
		return load_of(OUTCOME_NATIVE, REASON_NONE, CUDA_OK);
	if (driver->newer_than_tables && driver->cuda <= release_newest()->cuda)
		return unknown(REASON_NEWER_THAN_TABLES);
	return assuming(load_of(OUTCOME_FAILS, REASON_SASS_TOO_NEW, CUDA_INVALID_IMAGE),
			ASSUME_NEWER_MAJOR, toolkit >= VERSION(13, 0));
}

/* Rules 15 and 24. */
static struct load check_ptx(const struct attempt *attempt, const struct image *image)
{
	const struct driver *driver = &attempt->target->driver;

	if (attempt->target->settings.disable_jit)
		return assuming(load_of(OUTCOME_FAILS, REASON_JIT_DISABLED, CUDA_JIT_DISABLED),
				ASSUME_SETTING_ERROR, true);
	if (image->ptx_isa <= release_at_most(driver->cuda)->ptx_isa)
		return load_of(OUTCOME_JIT, REASON_NONE, CUDA_OK);
	if (driver->newer_than_tables)
		return unknown(REASON_NEWER_THAN_TABLES);
	return load_of(OUTCOME_FAILS, REASON_PTX_TOO_NEW,
		       driver->cuda < CUDA_PTX_VERSION_ERROR ? CUDA_INVALID_PTX :
							       CUDA_UNSUPPORTED_PTX);
}

static struct load check_image(const struct attempt *attempt, const struct image *image)
{
	unsigned cuda = attempt->target->driver.cuda;

	if (image->damaged)
		return unknown(REASON_DAMAGED);
	if (image->codec == CODEC_UNKNOWN || image->obfuscated)
		return unknown(REASON_UNKNOWN_IMAGE);
	if (image->grouped && cuda < CUDA_GROUPS)
		return unknown(REASON_GROUP);

	struct load load =
		image->kind == IMAGE_SASS ? check_sass(attempt, image) : check_ptx(attempt, image);
	/* Rule 17. A bare frame is unpacked by the program, not by the driver. */
	if (image->codec == CODEC_ZSTD && cuda < CUDA_ZSTD && !attempt->container->bare &&
	    load.reason != REASON_JIT_DISABLED)
		return load_of(OUTCOME_FAILS, REASON_ZSTD, CUDA_INVALID_IMAGE);
	return load;
}

static struct load try_image(const struct attempt *attempt, const struct image *image)
{
	if (!image)
		return load_of(OUTCOME_FAILS, REASON_NO_IMAGE, CUDA_NO_KERNEL_IMAGE);

	struct load load = check_image(attempt, image);
	load.image = (int)(image - attempt->container->images);
	return load;
}

/* What the result owes to the images that were not picked. */
static struct load note_assumptions(const struct attempt *attempt, const struct image *chosen,
				    struct load load)
{
	const struct target *target = attempt->target;
	unsigned cuda = target->driver.cuda;
	bool on_orin = target->sm == 87 || target->sm == 88;

	load = assuming(load, ASSUME_SETTING_ERROR, !chosen && target->settings.force_jit);
	load = assuming(load, ASSUME_ORIN_SHARES,
			load.outcome == OUTCOME_NATIVE && on_orin && chosen &&
				chosen->arch.sm != target->sm);
	load = assuming(load, ASSUME_THOR_ALIAS,
			chosen && chosen->arch.sm == SM_THOR_OLD && target->sm == SM_THOR &&
				cuda >= CUDA_THOR_RENUMBERED);
	each_image(other, attempt->container) {
		if (other == chosen || load.assumption)
			continue;
		if (load.outcome == OUTCOME_FAILS && chosen)
			load = assuming(
				load, ASSUME_NO_SECOND_TRY,
				image_fit(other->kind, other->arch, target->sm, cuda) &&
					load_succeeds(check_image(attempt, other)) &&
					!(other->kind == IMAGE_SASS && target->settings.force_jit));
		load = assuming(load, ASSUME_ORIN_ISOLATED,
				!chosen && on_orin && other->kind == IMAGE_SASS &&
					other->arch.sm / 10 == 8 && other->arch.sm < 87);
		load = assuming(load, ASSUME_UNCHOSEN_ZSTD,
				load_succeeds(load) && other->codec == CODEC_ZSTD &&
					cuda < CUDA_ZSTD);
		load = assuming(load, ASSUME_SUFFIX_SKIPPED,
				load.outcome == OUTCOME_JIT && cuda < VERSION(13, 0) &&
					other->kind == IMAGE_PTX && other->arch.suffix &&
					other->arch.sm < target->sm && chosen &&
					arch_compare(other->arch, chosen->arch) > 0);
	}
	return load;
}

/* Rule 12: images that may hold code, and of whose loading nothing is known. */
static bool has_unjudged_image(const struct container *container)
{
	each_image(image, container)
		if (image->kind != IMAGE_SASS && image->kind != IMAGE_PTX &&
		    image->kind != IMAGE_LTO)
			return true;
	return false;
}

static struct load load_best(const struct attempt *attempt)
{
	const struct image *certain = choose(attempt, FIT_YES),
			   *possible = choose(attempt, FIT_DOUBTFUL);
	struct load load = try_image(attempt, certain);

	if (possible != certain) {
		struct load other = try_image(attempt, possible);

		if (load_succeeds(other) != load_succeeds(load) ||
		    other.outcome == OUTCOME_UNKNOWN) {
			load = unknown(REASON_DOUBTFUL_FIT);
			load.image = other.image;
			return load;
		}
		load = assuming(load, ASSUME_DOUBTFUL_LOADS_TOO,
				load.outcome == OUTCOME_JIT && other.outcome == OUTCOME_NATIVE);
	}
	/* Of a GPU that the tables lack, we know only that it runs its own SASS. */
	if (arch_may_be_new(attempt->target->sm) &&
	    !(certain && certain->kind == IMAGE_SASS && certain->arch.sm == attempt->target->sm))
		return unknown(REASON_NEWER_THAN_TABLES);
	return note_assumptions(attempt, certain, load);
}

struct load load_container(const struct container *container, const struct target *target,
			   bool windows)
{
	bool unjudged = has_unjudged_image(container);

	if (container->origin == ORIGIN_LINK_STUB)
		return load_of(OUTCOME_UNUSED, REASON_LINK_STUB, CUDA_OK);
	if (container->damaged)
		return unknown(REASON_DAMAGED);
	if (!unjudged && container->has_kernels != ANSWER_YES &&
	    !container_has(container, IMAGE_SASS) && !container_has(container, IMAGE_PTX))
		return load_of(OUTCOME_UNUSED, REASON_NOTHING_TO_LOAD, CUDA_OK);
	if (target->settings.force_jit && target->settings.disable_jit)
		return unknown(REASON_CONFLICTING_SETTINGS);

	struct load load = load_best(&(struct attempt){ container, target, windows });
	return load.outcome == OUTCOME_FAILS && unjudged ? unknown(REASON_UNKNOWN_IMAGE) : load;
}
