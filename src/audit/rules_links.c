/* What a package's links will do on other people's machines. */
#include "audit/rules.h"
#include "base/path.h"
#include "model/supplier.h"

static const struct package *wheel_or_conda_of(const struct stack_file *file)
{
	const struct package *package = archive_of(file);

	return package && (package->format == PACKAGE_WHEEL || package->format == PACKAGE_CONDA) ?
		       package :
		       NULL;
}

/* The stack has noted what each lone package lacks. The first file that needs a library stands for
 * the rest. */
void rule_package_needs(struct check *check, enum rule rule)
{
	SCOPED(index_deinit) struct index seen = { 0 };

	vec_each(file, &check->stacks->files) {
		const struct package *package = wheel_or_conda_of(file);

		vec_each(fault, &file->faults) {
			if (!package || !fault_has(fault, TRAIT_LACKS_LIBRARY) ||
			    fault->link->is_opened_later)
				continue;

			struct library_name need = library_name_parse(fault->need);
			AUTO(free) char *key =
				memory_printf("%p %s", (const void *)package, fault->need);

			if (!need.library || package_requires_library(package, &need, NULL) ||
			    !index_add_text(&seen, key, NULL))
				continue;

			struct finding finding = finding_of_file(check, rule, fault->subject);

			finding.subject = fault->need;
			check_report(check, &finding);
		}
	}
}

/* cuda-compat and the driver's own packages are there to hold them, and a stub is only linked
 * against. */
void rule_package_driver_library(struct check *check, const struct stack_file *file, enum rule rule)
{
	if (!wheel_or_conda_of(file) || !file->library || file->library->role != ROLE_DRIVER ||
	    !file->file->linked || compat_note_exists(&file->file->compat) ||
	    file->file->links.is_stub)
		return;

	struct finding finding = finding_in(check, rule, file);
	check_report(check, &finding);
}

struct first_need {
	const char *name;
	unsigned major;
	bool is_reported;
};

void rule_package_majors(struct check *check, enum rule rule)
{
	SCOPED(vec_deinit) VEC(struct first_need) firsts = { 0 };
	SCOPED(index_deinit) struct index keys = { 0 };

	vec_each(file, &check->stacks->files) {
		if (!wheel_or_conda_of(file) || file->variant_key)
			continue;
		vec_each(need, &file->file->links.needs) {
			struct library_name name = library_name_parse(*need);

			if (!name.library || !name.major)
				continue;

			AUTO(free) char *key =
				memory_printf("%p %d %s", (const void *)file->file->owner,
					      file->file->format, name.stem.text);
			struct first_need *first = index_text_item(&keys, &firsts, key);
			if (!first->name)
				*first = (struct first_need){ *need, name.major };
			if (first->major == name.major || first->is_reported)
				continue;

			struct finding finding = finding_in(check, rule, file);
			finding.subject = *need;
			finding.text = first->name;
			first->is_reported = true;
			check_report(check, &finding);
		}
	}
}

static bool is_builders_folder(const char *folder)
{
	AUTO(free) char *inside = memory_printf("%s/x", folder);
	bool is_toolkit = path_has_folder(inside, "cuda") || strstr(folder, "/cuda-1") ||
			  strstr(folder, "/hpc_sdk/");

	return path_has_folder(inside, "stubs") || (*folder == '/' && is_toolkit);
}

void rule_package_rpath(struct check *check, const struct stack_file *file, enum rule rule)
{
	const struct links *links = &file->file->links;
	const char *path = links->runpath ? links->runpath : links->rpath;

	if (!wheel_or_conda_of(file) || !path || file->library)
		return;

	AUTO(free) char *folders = memory_string(path);
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		if (!is_builders_folder(folder))
			continue;

		struct finding finding = finding_in(check, rule, file);
		finding.text = arena_string(&check->arena, folder);
		check_report(check, &finding);
		return;
	}
}
