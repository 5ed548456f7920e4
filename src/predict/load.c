#include "predict/load.h"

#include "predict/fit.h"

struct attempt {
	const struct container *container;
	const struct target *target;
	bool windows;
	bool sees_groups; /* as if the driver did, to tell what it misses */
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

/*
 * Rules 7 to 9: SASS before PTX, then the highest architecture. Of equals the first stands, unless
 * they are plain PTX of the GPU's own capability. @later comes after @earlier in the container.
 */
static bool outranks(const struct image *later, const struct image *earlier, unsigned sm)
{
	if (later->kind != earlier->kind)
		return later->kind == IMAGE_SASS;

	int order = arch_compare(later->arch, earlier->arch);
	return order ? order > 0 :
		       later->kind == IMAGE_PTX && arch_equal(later->arch, (struct arch){ sm });
}

/* Rule 18. What drivers before 580 make of a group is not known. */
static bool is_hidden_in_group(const struct attempt *attempt, const struct image *image)
{
	unsigned cuda = attempt->target->driver.cuda;

	return image->grouped && cuda >= CUDA_FIRST_SEEN && cuda < CUDA_GROUPS &&
	       !attempt->sees_groups && !attempt->target->architecture_only;
}

static const struct image *choose(const struct attempt *attempt, enum fit least)
{
	const struct target *target = attempt->target;
	const struct image *best = NULL;

	each_image(image, attempt->container) {
		if (image_miss(image, target) || is_hidden_in_group(attempt, image))
			continue;
		if ((!best || outranks(image, best, target->sm)) &&
		    image_fit(image->kind, image->arch, target->sm, target->driver.cuda) >= least)
			best = image;
	}
	return best;
}

/* Rules 16 and 18: SASS needs a driver of its toolkit's major, and the cubin must be what its entry
 * says. */
static struct load check_sass(const struct attempt *attempt, const struct image *image)
{
	const struct driver *driver = &attempt->target->driver;
	unsigned toolkit = MAX(image->toolkit, image->current_abi ? VERSION(13, 0) : 0);

	if (image->elf_sm && image->elf_sm / 10 != image->arch.sm / 10)
		return load_of(OUTCOME_FAILS, REASON_ARCH_MISMATCH, CUDA_INVALID_SOURCE);
	/* Tile cubins say "a" where their entries do not, and nothing tells which the driver
	 * believes. */
	if (image->is_specific && image->arch.sm != attempt->target->sm)
		return unknown(REASON_DOUBTFUL_FIT);
	if (driver_runs_toolkit(driver, toolkit, attempt->windows))
		return load_of(OUTCOME_NATIVE, REASON_NONE, CUDA_OK);
	if (!driver_known_cuda(driver))
		return unknown(REASON_NEWER_THAN_TABLES);
	return load_of(OUTCOME_FAILS, REASON_SASS_TOO_NEW, CUDA_INVALID_IMAGE);
}

/* The driver picks PTX by its entry's header, and then compiles what the text's own .target says.
 */
static bool target_fits(const struct image *image, const struct target *target)
{
	return !image->ptx_target.sm ||
	       image_fit(IMAGE_PTX, image->ptx_target, target->sm, target->driver.cuda);
}

/* Rules 15 and 24: a driver compiles no PTX that is newer than itself, even within its major. */
static struct load check_ptx(const struct attempt *attempt, const struct image *image)
{
	const struct driver *driver = &attempt->target->driver;

	if (attempt->target->settings.disable_jit)
		return load_of(OUTCOME_FAILS, REASON_JIT_DISABLED, CUDA_JIT_DISABLED);
	if (image->ptx_isa <= release_at_most(driver->cuda)->ptx_isa)
		return target_fits(image, attempt->target) ?
			       load_of(OUTCOME_JIT, REASON_NONE, CUDA_OK) :
			       load_of(OUTCOME_FAILS, REASON_PTX_TARGET, CUDA_INVALID_PTX);
	if (driver->newer_than_tables)
		return unknown(REASON_NEWER_THAN_TABLES);
	return load_of(OUTCOME_FAILS, REASON_PTX_TOO_NEW,
		       driver->cuda < CUDA_PTX_VERSION_ERROR ? CUDA_INVALID_PTX :
							       CUDA_UNSUPPORTED_PTX);
}

static struct load check_image(const struct attempt *attempt, const struct image *image)
{
	unsigned cuda = attempt->target->driver.cuda;

	if (attempt->target->architecture_only)
		return load_of(image->kind == IMAGE_SASS ? OUTCOME_NATIVE : OUTCOME_JIT,
			       REASON_NONE, CUDA_OK);
	if (image->damaged)
		return unknown(REASON_DAMAGED);
	if (image->codec == CODEC_UNKNOWN || image->obfuscated)
		return unknown(REASON_UNKNOWN_IMAGE);
	if (is_hidden_in_group(attempt, image))
		return load_of(OUTCOME_FAILS, REASON_GROUP, CUDA_NO_KERNEL_IMAGE);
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
	const struct container *container = attempt->container;

	if (!image)
		image = choose(&(struct attempt){ container, attempt->target, .sees_groups = true },
			       FIT_YES);
	/* Bare PTX has no header to be passed over by, so it reaches the compiler, which refuses
	 * it. */
	if (!image && container->bare && container_has(container, IMAGE_PTX))
		return load_of(OUTCOME_FAILS, REASON_NO_IMAGE, CUDA_INVALID_PTX);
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

	load = assuming(load, ASSUME_SETTING_ERROR,
			!chosen && target->settings.force_jit && cuda < CUDA_FIRST_SEEN);
	load = assuming(load, ASSUME_ORIN_SHARES,
			load.outcome == OUTCOME_NATIVE && on_orin && chosen &&
				chosen->arch.sm != target->sm);
	load = assuming(load, ASSUME_THOR_ALIAS,
			chosen && chosen->arch.sm == SM_THOR_OLD && target->sm == SM_THOR &&
				cuda >= CUDA_THOR_RENUMBERED);
	each_image(other, attempt->container) {
		if (other == chosen || load.assumption)
			continue;
		if (load.outcome == OUTCOME_FAILS && chosen && cuda < CUDA_FIRST_SEEN)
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

/* Rule 12: images that may hold code, and of whose loading nothing is known. Driver 580 passes over
 * Tile IR. */
static bool has_unjudged_image(const struct container *container, const struct target *target)
{
	bool ignores_tiles = target->driver.cuda == CUDA_FIRST_SEEN && !target->architecture_only;

	each_image(image, container)
		if (image->kind != IMAGE_SASS && image->kind != IMAGE_PTX &&
		    image->kind != IMAGE_LTO && !(image->kind == IMAGE_TILE_IR && ignores_tiles))
			return true;
	return false;
}

static struct load load_best(const struct attempt *attempt)
{
	const struct image *certain = choose(attempt, FIT_YES),
			   *possible = choose(attempt, FIT_DOUBTFUL);
	struct load load = try_image(attempt, certain);

	if (attempt->target->architecture_only)
		return load;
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
	bool unjudged = has_unjudged_image(container, target);

	if (container->origin == ORIGIN_LINK_STUB)
		return load_of(OUTCOME_UNUSED, REASON_LINK_STUB, CUDA_OK);
	if (container->damaged)
		return unknown(REASON_DAMAGED);
	if (!unjudged && container->has_kernels != KERNELS_PRESENT &&
	    !container_has(container, IMAGE_SASS) && !container_has(container, IMAGE_PTX) &&
	    !container_has(container, IMAGE_TILE_IR))
		return load_of(OUTCOME_UNUSED, REASON_NOTHING_TO_LOAD, CUDA_OK);

	struct load load = load_best(&(struct attempt){ container, target, windows });
	return load.outcome == OUTCOME_FAILS && unjudged ? unknown(REASON_UNKNOWN_IMAGE) : load;
}

void load_mark_picks(struct container *container, const struct target *target)
{
	const struct attempt attempt = { container, target };

	for (enum fit least = FIT_DOUBTFUL; least <= FIT_YES; least++) {
		const struct image *image = choose(&attempt, least);

		if (image)
			container->images[image - container->images].must_open = true;
	}
}

struct target target_for_arch(struct arch arch)
{
	/* Orin shares SASS only under the newest drivers, so a list that names it means its own. */
	unsigned cuda = arch.sm == SM_THOR_OLD ? VERSION(12, 9) : CUDA_THOR_RENUMBERED;

	return (struct target){ .sm = arch.sm,
				.driver = driver_from_cuda(cuda),
				.architecture_only = true };
}
