#include "predict/tally.h"

void tally_init(struct tally *tally, size_t target_count, bool keeps_units)
{
	*tally = (struct tally){ .target_count = target_count, .keeps_units = keeps_units };
	tally->totals = arena_zeroed(&tally->arena, target_count, sizeof(*tally->totals));
	for (size_t i = 0; i < target_count; i++)
		tally->totals[i].kind = VERDICT_NONE;
}

static void add_sizes(struct unit *unit, uint64_t size, unsigned oldest, unsigned newest)
{
	unit->device_code_size += size;
	if (oldest && (!unit->oldest_toolkit || oldest < unit->oldest_toolkit))
		unit->oldest_toolkit = oldest;
	unit->newest_toolkit = MAX(unit->newest_toolkit, newest);
}

/* Adds a file to a unit as one of its alternatives. The unit's strings and standings come from
 * @arena. */
static void join_unit(struct unit *unit, const struct assessment *assessment, struct arena *arena)
{
	const struct file *file = assessment->file;

	if (!unit->file_count++) {
		unit->path = arena_string(arena, file->path);
		unit->inner_path = unit->path + (file_inner_path(file) - file->path);
		unit->coverage = assessment->coverage;
		unit->standings =
			arena_zeroed(arena, assessment->target_count, sizeof(*unit->standings));
	} else if (unit->file_count == 2 && assessment->variant_key) {
		unit->path = arena_string(arena, assessment->variant_key);
		unit->inner_path = unit->path + MIN((size_t)(file_inner_path(file) - file->path),
						    strlen(unit->path));
	}
	unit->has_kernels |= assessment->has_kernels;
	unit->lacks_device_link |= file->device_link_missing;
	coverage_either(&unit->coverage, &assessment->coverage);
	add_sizes(unit, file_device_code_size(file), assessment->oldest_toolkit,
		  assessment->newest_toolkit);
	for (size_t i = 0; i < assessment->target_count; i++) {
		enum verdict_kind kind = assessment->judgements[i].verdict.kind;

		unit->standings[i].kind =
			unit->file_count == 1 ? kind : MIN(unit->standings[i].kind, kind);
		if (assessment->variant_key && kind < VERDICT_UNKNOWN)
			*vec_push(&unit->standings[i].loading) =
				arena_string(arena, base_name(file->path));
	}
}

static void add_coverage(struct tally *tally, const struct unit *unit)
{
	struct coverage *whole = &tally->whole.coverage;
	uint64_t lacks = gpus_all() & ~(coverage_served(&unit->coverage) | unit->coverage.unknown);
	const char *path = NULL;

	each_gpu(row, lacks)
		if (!tally->lacking[row])
			tally->lacking[row] = path =
				path ? path : arena_string(&tally->arena, unit->path);
	if (unit->coverage.floor > whole->floor)
		tally->sets_floor = arena_string(&tally->arena, unit->path);
	if (!tally->units_with_kernels++)
		*whole = unit->coverage;
	coverage_both(whole, &unit->coverage);
	tally->whole.has_kernels = true;
	tally->served_by_any |= coverage_served(&unit->coverage);
}

static void count_unit(struct tally *tally, const struct unit *unit)
{
	if (unit->has_kernels)
		add_coverage(tally, unit);
	for (size_t i = 0; i < tally->target_count; i++) {
		struct total *total = &tally->totals[i];
		enum verdict_kind kind = unit->standings[i].kind;

		total->units[kind]++;
		if (kind != VERDICT_NONE && (total->kind == VERDICT_NONE || kind > total->kind)) {
			total->kind = kind;
			total->worst_path = arena_string(&tally->arena, unit->path);
		}
	}
}

void tally_add(struct tally *tally, const struct assessment *assessment)
{
	const struct file *file = assessment->file;
	const char *key = assessment->variant_key;

	tally->files_with_code += file->containers.count > 0;
	tally->files_with_problems += file->problems.count > 0;
	tally->whole.file_count++;
	if ((file->links_nvrtc || file->links_nvjitlink) && !tally->compiles_at_run_time)
		tally->compiles_at_run_time = arena_string(&tally->arena, file->path);
	add_sizes(&tally->whole, file_device_code_size(file), assessment->oldest_toolkit,
		  assessment->newest_toolkit);
	if (file_is_stray_image(file) && !file->problems.count) {
		tally->stray_images++;
		join_unit(&tally->strays, assessment, &tally->arena);
	} else if (key) {
		size_t *number =
			index_item(&tally->variant_keys, &tally->variant_units, key, strlen(key));

		if (!*number) {
			(void)vec_push(&tally->units);
			*number = tally->units.count;
		}
		join_unit(&tally->units.at[*number - 1], assessment, &tally->arena);
	} else if (file->containers.count || file->problems.count) {
		SCOPED(arena_deinit) struct arena scratch = { 0 };
		struct unit unit = { 0 };

		join_unit(&unit, assessment, tally->keeps_units ? &tally->arena : &scratch);
		count_unit(tally, &unit);
		if (tally->keeps_units)
			*vec_push(&tally->units) = unit;
	} else if (tally->keeps_units) {
		struct unit unit = { .is_plain = true };

		join_unit(&unit, assessment, &tally->arena);
		*vec_push(&tally->plain_files) = unit;
	}
}

void tally_finish(struct tally *tally)
{
	vec_each(number, &tally->variant_units)
		count_unit(tally, &tally->units.at[*number - 1]);
	if (tally->units_with_kernels || !tally->strays.has_kernels)
		return;
	tally->by_stray_images = true;
	tally->strays.path = tally->strays.inner_path = "(loose images)";
	count_unit(tally, &tally->strays);
	if (tally->keeps_units)
		*vec_push(&tally->units) = tally->strays;
}

bool tally_has_verdict(const struct tally *tally, enum verdict_kind kind)
{
	for (size_t i = 0; i < tally->target_count; i++)
		if (tally->totals[i].units[kind] >
		    (tally->by_stray_images && tally->strays.standings[i].kind == kind))
			return true;
	return false;
}

void tally_deinit(struct tally *tally)
{
	vec_each(unit, &tally->units)
		for (size_t i = 0; i < tally->target_count; i++)
			vec_deinit(&unit->standings[i].loading);
	vec_deinit(&tally->units);
	vec_deinit(&tally->plain_files);
	vec_deinit(&tally->variant_units);
	index_deinit(&tally->variant_keys);
	arena_deinit(&tally->arena);
}
