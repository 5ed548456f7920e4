#include "audit/diff.h"

#include "audit/path_key.h"
#include "base/path.h"
#include "faults/answer.h"
#include "stack/variants.h"

unsigned diff_level_facts(struct inventory *before, struct inventory *after)
{
	struct inventory *const both[] = { before, after };
	unsigned facts = FACTS_ALL;

	for (size_t i = 0; i < COUNT_OF(both); i++)
		vec_each(file, &both[i]->files)
			facts &= (*file)->links.facts;
	for (size_t i = 0; facts != FACTS_ALL && i < COUNT_OF(both); i++)
		vec_each(file, &both[i]->files)
			file_keep_facts(*file, facts);
	return facts;
}

static struct side *side_new(struct diff *diff)
{
	return *vec_push(&diff->sides) = arena_zeroed(&diff->arena, 1, sizeof(struct side));
}

static void add_images(struct side *side, const struct stack_file *file)
{
	vec_each(container, &file->file->containers) {
		if (container->origin == ORIGIN_LINK_STUB ||
		    (container->origin == ORIGIN_EMBEDDED && !file->profile.by_embedded))
			continue;
		each_image(image, container) {
			side->codecs |= 1U << image->codec;
			if (image->kind != IMAGE_PTX)
				continue;
			arch_entries_add(&side->ptx,
					 (struct arch_entry){ image->arch, .ptx = true });
			side->ptx_isa = MAX(side->ptx_isa, image->ptx_isa);
		}
	}
}

static size_t inner_archive_size(const struct file *file)
{
	size_t outer_size = (size_t)(file_inner_path(file) - file->path);

	return file->place.archive_size - MIN(outer_size, file->place.archive_size);
}

static struct side *side_of_set(struct diff *diff, const struct variant_set *set)
{
	struct side *side = side_new(diff);

	*side = (struct side){ set->path,
			       set->inner_path,
			       inner_archive_size(set->files.at[0]->file),
			       set,
			       set->device_code_size,
			       set->oldest_toolkit,
			       set->newest_toolkit,
			       set->has_kernels,
			       .coverage = set_coverage(set) };
	vec_each(file, &set->files) {
		side->lacks_device_link |= (*file)->file->device_link_missing;
		side->possible_gpus |= stack_file_possible_gpus(*file);
		add_images(side, *file);
	}
	return side;
}

static struct side *side_of_plain_file(struct diff *diff, const struct stack_file *file)
{
	struct side *side = side_new(diff);

	*side = (struct side){ file->file->path, file_inner_path(file->file),
			       inner_archive_size(file->file),
			       .was_named = file->file->place.reach == REACH_NAMED,
			       .possible_gpus = stack_file_possible_gpus(file) };
	return side;
}

static struct shift shift_between(const struct side *before, const struct side *after,
				  unsigned floor_of_all)
{
	const struct coverage *old = &before->coverage, *new = &after->coverage;
	uint64_t possible = before->possible_gpus & after->possible_gpus,
		 known = possible & ~(old->unknown | new->unknown);
	uint64_t old_served = coverage_served(old), new_served = coverage_served(new);
	struct shift shift = {
		.lost = old_served & ~new_served & known,
		.gained = new_served & ~old_served & known,
		.demoted = old->native & new->jit &possible,
		.promoted = old->jit &new->native &possible,
		/* Only a GPU that was served can be lost unseen. */
		.unknown = old_served &new->unknown &possible,
	};

	/* A file that did no harm on any driver is measured against what the rest needed. */
	if (old->floor)
		shift.floor_rose = new->floor > old->floor;
	else
		shift.floor_rose = !after->has_kernels && new->floor > floor_of_all;
	each_gpu(row, old_served & new_served & gpus_discrete() & ~ARCH_BIT(ARCH_LATER))
		if (new->floor_of[row] > MAX(old->floor_of[row], new->floor))
			shift.needs_newer_driver |= ARCH_BIT(row);
	return shift;
}

static bool set_needs(const struct variant_set *set, const char *name)
{
	for (size_t i = 0; set && i < set->files.count; i++)
		vec_each(need, &set->files.at[i]->file->links.needs)
			if (same_text(*need, name))
				return true;
	return false;
}

static void find_new_needs(struct change *change)
{
	const struct variant_set *set = change->after->set;

	for (size_t i = 0; set && i < set->files.count; i++)
		vec_each(need, &set->files.at[i]->file->links.needs) {
			struct library_name name = library_name_parse(*need);

			if (name.library && !name.is_vendored &&
			    !set_needs(change->before->set, *need) &&
			    name_index(change->new_needs.at, change->new_needs.count, *need) < 0)
				*vec_push(&change->new_needs) = *need;
		}
}

static void compare_pair(struct diff *diff, struct change *change)
{
	if (!change->before || !change->after)
		return;
	change->shift =
		shift_between(change->before, change->after, diff->whole.before->coverage.floor);
	losses_find(change);
	find_new_needs(change);
}

/* A set of variants may shrink to one file, or grow from one; and a wheel may have been unpacked.
 */
static char *key_of(const struct side *side)
{
	AUTO(free) char *variants = variant_key_of(side->inner_path);
	const char *path = variants ? variants : side->inner_path;

	return path_key(path + MIN(side->archive_size, strlen(path)));
}

static int compare_paths(const void *a, const void *b)
{
	const struct side *x = *(const struct side *const *)a, *y = *(const struct side *const *)b;

	return strcmp(x->path, y->path) ? strcmp(x->path, y->path) :
					  COMPARE(x->device_code_size, y->device_code_size);
}

typedef VEC(struct side *) side_list;

/* Files without device code take part: one that is still there, but was built without CUDA, has
 * lost every GPU. */
static struct side *list_sides(struct diff *diff, const struct stacks *stacks, side_list *ret)
{
	const struct totals totals = stacks->totals;
	struct side *whole = side_new(diff);

	*whole = (struct side){ NULL,
				NULL,
				0,
				NULL,
				totals.device_code_size,
				totals.oldest_toolkit,
				totals.newest_toolkit,
				totals.has_kernels,
				.coverage = totals_coverage(&totals, NULL),
				.possible_gpus = gpus_all() };
	diff->has_problems |= totals.files_with_problems > 0;
	vec_each(package, &stacks->inventory->packages)
		diff->has_unread_pins |= (*package)->is_unread;
	vec_each(set, &totals.sets) {
		*vec_push(ret) = side_of_set(diff, *set);
		whole->possible_gpus &= ret->at[ret->count - 1]->possible_gpus;
	}
	vec_each(file, &stacks->files)
		if (!file->set)
			*vec_push(ret) = side_of_plain_file(diff, file);
	vec_sort(ret, compare_paths);
	return whole;
}

/* Files that share a key, as builds for several Pythons do, pair in their order. */
static void pair_side(struct diff *diff, struct index *pairs, const side_list *sides, bool is_after)
{
	SCOPED(index_deinit) struct index keys = { 0 };
	SCOPED(vec_deinit) VEC(size_t) counts = { 0 };

	vec_each(side, sides) {
		AUTO(free) char *key = key_of(*side);
		AUTO(free) char *numbered =
			memory_printf("%zu %s", (*index_text_item(&keys, &counts, key))++, key);
		struct change *change = index_text_item(pairs, &diff->files, numbered);

		*(is_after ? &change->after : &change->before) = *side;
	}
}

static struct side *only_side(const side_list *sides)
{
	struct side *found = sides->count == 1 && sides->at[0]->was_named ? sides->at[0] : NULL;
	size_t with_code = 0;

	vec_each(side, sides)
		if ((*side)->device_code_size && !with_code++)
			found = *side;
	return with_code <= 1 ? found : NULL;
}

static void pair_files(struct diff *diff, const side_list *before, const side_list *after)
{
	SCOPED(index_deinit) struct index pairs = { 0 };
	size_t kept = 0;

	/* One file against one is a pair, whatever they are called. */
	if (only_side(before) && only_side(after)) {
		*vec_push(&diff->files) = (struct change){ only_side(before), only_side(after) };
		return;
	}
	pair_side(diff, &pairs, before, false);
	pair_side(diff, &pairs, after, true);
	vec_each(change, &diff->files)
		if ((change->before && change->before->set) ||
		    (change->after && change->after->set))
			diff->files.at[kept++] = *change;
	diff->files.count = kept;
}

/* The GPUs on which every stack loads, and the oldest driver on which all of them do. */
struct common_support {
	uint64_t loading, failing;
	unsigned oldest_driver[ARCH_LATER + 1], floor;
};

static struct common_support common_support(const struct stacks *stacks)
{
	struct common_support common = { gpus_all() };

	vec_each(stack, &stacks->each) {
		struct support support = stack_support(*stack);

		common.loading &= support.of_kind[ANSWER_NONE] | support.of_kind[ANSWER_LOADS] |
				  support.of_kind[ANSWER_LIMITED];
		common.failing |= support.of_kind[ANSWER_FAILS];
		each_gpu(row, common.loading)
			common.oldest_driver[row] =
				MAX(common.oldest_driver[row], support.oldest_driver[row]);
	}
	each_gpu(row, common.loading & ~ARCH_BIT(ARCH_LATER))
		if (!common.floor || common.oldest_driver[row] < common.floor)
			common.floor = common.oldest_driver[row];
	return common;
}

static char *folder_key(const struct side *side)
{
	AUTO(free) char *key = key_of(side);

	return path_folder(key);
}

/* The kernels of a file that is gone serve nobody, whatever the rest gains by its absence. */
static void weigh_removals(struct diff *diff)
{
	SCOPED(index_deinit) struct index newcomers = { 0 };

	vec_each(change, &diff->files) {
		AUTO(free) char *folder = !change->before && change->after->has_kernels ?
						  folder_key(change->after) :
						  NULL;

		if (folder)
			index_add_text(&newcomers, folder, NULL);
	}
	vec_each(change, &diff->files) {
		if (change->after || !change->before->has_kernels)
			continue;

		AUTO(free) char *folder = folder_key(change->before);

		change->is_replaced = change->before->set->files.at[0]->library ||
				      index_find_text(&newcomers, folder, NULL);
		if (!change->is_replaced)
			change->shift.partly_lost = coverage_served(&change->before->coverage) &
						    change->before->possible_gpus;
	}
}

static char *key_of_fault(const struct fault *fault)
{
	return memory_printf("%s %d %s\n%s", fault_name(fault), fault->weight,
			     fault->package && fault->package->name ? fault->package->name : "",
			     fault->need ? fault->need : "");
}

/* One list of faults, less the other. */
static void find_new_causes(struct diff *diff, const struct answer *before,
			    const struct answer *after)
{
	SCOPED(index_deinit) struct index known = { 0 };

	vec_each(cause, &before->causes) {
		vec_each(fault, &cause->faults) {
			AUTO(free) char *key = key_of_fault(fault);

			index_add_text(&known, key, NULL);
		}
	}
	vec_each(cause, &after->causes) {
		AUTO(free) char *key = key_of_fault(cause->fault);

		if (!index_find_text(&known, key, NULL))
			*vec_push(&diff->new_causes) = *cause;
	}
}

/* An added file or source, or a new fault of the links, shows only in the answer for the whole. */
static void compare_answers(struct diff *diff, const struct stacks *before,
			    const struct stacks *after)
{
	struct change *whole = &diff->whole;
	struct common_support old = common_support(before), new = common_support(after);

	/* Software that takes up CUDA for the first time loses nothing by it. */
	if (!whole->before->has_kernels && whole->after->has_kernels)
		return;
	whole->shift.lost |= old.loading & new.failing & whole->before->possible_gpus;
	find_new_causes(diff, before->without_target, after->without_target);
	if (diff->new_causes.count)
		whole->shift.partly_lost |= old.loading & whole->before->possible_gpus;
	whole->shift.floor_rose |= new.floor > old.floor &&
				   whole->after->coverage.floor > whole->before->coverage.floor;
	each_gpu(row, old.loading & new.loading &gpus_discrete() & ~ARCH_BIT(ARCH_LATER))
		if (new.oldest_driver[row] >
		    MAX(old.oldest_driver[row],
			whole->shift.floor_rose ? whole->after->coverage.floor : 0))
			whole->shift.needs_newer_driver |= ARCH_BIT(row);
}

/* No machine with a driver below the floor of the whole loaded the old release, so a file may rise
 * to that floor and lose none. */
static void excuse_harmless_rises(struct diff *diff, const struct stacks *before)
{
	const struct common_support old =
		diff->files.count > 1 ? common_support(before) : (struct common_support){ 0 };

	vec_each(change, &diff->files) {
		/* A variant that is gone was there for someone. */
		if (!change->before || !change->after || !change->before->set ||
		    !change->after->set ||
		    change->after->set->files.count < change->before->set->files.count)
			continue;
		change->shift.floor_rose &= change->after->coverage.floor > old.floor;
		change->shift.needs_newer_driver &= ~old.failing;
		each_gpu(row, change->shift.needs_newer_driver)
			if (change->after->coverage.floor_of[row] <= old.floor)
				change->shift.needs_newer_driver &= ~ARCH_BIT(row);
	}
}

/* A GPU that one file loses is lost, even where another file never had it. */
static void compare_wholes(struct diff *diff, const struct stacks *before,
			   const struct stacks *after)
{
	struct shift facts = shift_between(diff->whole.before, diff->whole.after, 0),
		     *shift = &diff->whole.shift;

	*shift = (struct shift){ .gained = facts.gained,
				 .promoted = facts.promoted,
				 .unknown = facts.unknown };
	if (!diff->whole.after->has_kernels)
		shift->lost = facts.lost;
	vec_each(change, &diff->files) {
		shift->lost |= change->shift.lost;
		shift->partly_lost |= change->shift.partly_lost;
		shift->needs_newer_driver |= change->shift.needs_newer_driver;
		shift->demoted |= change->shift.demoted;
		shift->unknown |= change->shift.unknown;
		if (!change->after && change->shift.partly_lost)
			shift->gained = shift->promoted = 0;
		shift->floor_rose |= change->shift.floor_rose && facts.floor_rose;
	}
	compare_answers(diff, before, after);
	shift->partly_lost &= ~shift->lost;
	shift->needs_newer_driver &= ~shift->lost;
	shift->demoted &= ~shift->lost;
	shift->gained &= ~shift->lost;
	shift->promoted &= ~(shift->lost | shift->demoted);
	/* What could not be read may be just what seems to be lost or gained. */
	if (diff->has_problems)
		*shift = (struct shift){ .unknown = gpus_all() };
}

void diff_init(struct diff *diff, const struct stacks *before, const struct stacks *after,
	       bool is_strict)
{
	SCOPED(vec_deinit) side_list old = { 0 };
	SCOPED(vec_deinit) side_list new = { 0 };

	*diff = (struct diff){ .later = after, .is_strict = is_strict };
	diff->whole.before = list_sides(diff, before, &old);
	diff->whole.after = list_sides(diff, after, &new);
	pair_files(diff, &old, &new);
	vec_each(change, &diff->files)
		compare_pair(diff, change);
	weigh_removals(diff);
	excuse_harmless_rises(diff, before);
	compare_wholes(diff, before, after);
	growth_find(diff, before, after);
}

bool change_is_loss(const struct change *change, bool is_strict)
{
	const struct shift *shift = &change->shift;

	if (!change->after)
		return change->before->has_kernels && (is_strict || !change->is_replaced);
	return shift->lost || shift->partly_lost || shift->floor_rose ||
	       shift->needs_newer_driver || (is_strict && shift->demoted);
}

bool diff_lost_support(const struct diff *diff)
{
	vec_each(change, &diff->files)
		if (change_is_loss(change, diff->is_strict))
			return true;
	return change_is_loss(&diff->whole, diff->is_strict);
}

bool diff_is_undecided(const struct diff *diff)
{
	vec_each(change, &diff->files)
		if (change->shift.unknown)
			return true;
	return diff->has_problems || (diff->has_unread_pins && !diff_lost_support(diff));
}

void diff_deinit(struct diff *diff)
{
	vec_each(change, &diff->files) {
		vec_deinit(&change->losses);
		vec_deinit(&change->new_needs);
	}
	vec_each(side, &diff->sides)
		vec_deinit(&(*side)->ptx);
	vec_deinit(&diff->files);
	vec_deinit(&diff->sides);
	vec_deinit(&diff->new_causes);
	vec_deinit(&diff->by_arch);
	vec_deinit(&diff->by_source);
	arena_deinit(&diff->arena);
}
