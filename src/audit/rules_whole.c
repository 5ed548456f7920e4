/* Rules about the files together. */
#include "audit/path_key.h"
#include "audit/rules.h"
#include "base/path.h"

void gpus_as_subject(uint64_t gpus, struct text *ret)
{
	each_gpu(row, gpus)
		text_join(ret, " ", "%s", row == ARCH_LATER ? "later" : cc_label(gpu_sm(row)).text);
}

static struct finding finding_of_set(struct check *check, enum rule rule,
				     const struct variant_set *set)
{
	struct finding finding = finding_at(check, rule, set->path);
	AUTO(free) char *key = path_key(set->inner_path);

	finding.key = arena_string(&check->arena, key);
	return finding;
}

void rule_consistent(struct check *check, enum rule rule)
{
	const struct variant_set *serving[ARCH_LATER + 1] = { 0 };
	uint64_t served_by_any = 0;

	vec_each(set, &check->stacks->totals.sets) {
		struct coverage coverage = set_coverage(*set);

		each_gpu(row, coverage_served(&coverage) & gpus_discrete() & ~served_by_any)
			serving[row] = *set;
		served_by_any |= coverage_served(&coverage) & gpus_discrete();
	}
	vec_each(set, &check->stacks->totals.sets) {
		SCOPED(text_deinit) struct text subject = { 0 };
		struct coverage coverage = set_coverage(*set);
		uint64_t lacks = served_by_any & ~(coverage_served(&coverage) | coverage.unknown);
		const struct variant_set *other = lacks ? serving[__builtin_ctzll(lacks)] : NULL;

		if (!(*set)->has_kernels || !other)
			continue;
		gpus_as_subject(lacks, &subject);

		struct finding finding = finding_of_set(check, rule, *set);
		finding.subject = subject.data;
		finding.gpus = lacks;
		finding.text = other->path;
		check_report(check, &finding);
	}
}

static void weigh(struct check *check, enum rule rule, const char *path, uint64_t size)
{
	struct finding finding = finding_at(check, size ? rule : RULE_UNDECIDED, path);

	finding.size = size;
	if (!size)
		finding.text =
			"--max-size needs a package or file whose size is known; a directory, a pipe and an older report do not tell it";
	if (!size || size > check->options->max_size)
		check_report(check, &finding);
}

void rule_max_size(struct check *check, enum rule rule)
{
	const struct inventory *inventory = check->stacks->inventory;
	size_t weighed = 0;

	vec_each(package, &inventory->packages) {
		if ((*package)->is_installed)
			continue;
		weigh(check, rule, (*package)->path, (*package)->size);
		weighed++;
	}
	vec_each(file, &check->stacks->files) {
		if (file->file->place.reach != REACH_NAMED || !file->file->size)
			continue;
		weigh(check, rule, file->file->path, file->file->size);
		weighed++;
	}
	if (!weighed)
		weigh(check, rule, "", 0);
}

void rule_file_required(struct check *check, enum rule rule)
{
	vec_each(glob, &check->options->required_files) {
		bool is_there = false;

		for (size_t i = 0; !is_there && i < check->stacks->files.count; i++) {
			const struct stack_file *file = &check->stacks->files.at[i];

			is_there = (file->profile.has_kernels || file->file->problems.count) &&
				   path_matches(*glob, file->file->path);
		}
		if (is_there)
			continue;

		struct finding finding = finding_at(check, rule, "");

		finding.subject = *glob;
		check_report(check, &finding);
	}
}

/* A list asks about kernels. Without one, a package that compiles its own as it runs is as good. */
static bool has_something_to_check(const struct check *check)
{
	vec_each(file, &check->stacks->files)
		if (!check->options->archs && (file->uses_gpu || (file->file->containers.count &&
								  !check->options->has_targets &&
								  !check->options->min_driver)))
			return true;
	return check->stacks->totals.has_kernels;
}

void rule_no_device_code(struct check *check, enum rule rule)
{
	SCOPED(index_deinit) struct index with_code = { 0 };

	vec_each(file, &check->stacks->files)
		if (file->file->containers.count)
			index_add(&with_code, &file->file->owner, sizeof(void *), NULL);
	/* One wheel of a release that was built without CUDA must not hide behind the others. */
	vec_each(package, &check->stacks->inventory->packages) {
		if (!check->options->archs || (*package)->is_installed ||
		    index_find(&with_code, package, sizeof(void *), NULL))
			continue;

		struct finding finding = finding_at(check, rule, (*package)->path);
		finding.severity = SEVERITY_WARNING;
		check_report(check, &finding);
	}
	if (!has_something_to_check(check) && !check_is_undecided(check)) {
		struct finding finding = finding_at(check, rule, "");

		check_report(check, &finding);
	}
}
