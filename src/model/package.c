#include "model/package.h"

#include "base/text.h"

const char *const package_format_names[PACKAGE_FORMAT_COUNT] = { "archive", "wheel", "conda",
								 "deb" };
const char *const claim_kind_names[CLAIM_KIND_COUNT] = {
	"tags",	   "requires",	   "constrains", "classifiers",	   "variant", "other_builds",
	"modules", "always_loads", "guards",	 "always_imports", "runs",    "reported_errors",
};

const char *const run_outcome_names[RUN_OUTCOME_COUNT] = { "not-tried", "imports", "works",
							   "fails",	"crashes", "hangs" };

struct package *package_new(const char *path)
{
	struct package *package = memory_zeroed(1, sizeof(*package));

	package->path = arena_string(&package->arena, path);
	return package;
}

struct package *package_copy(const struct package *package, const char *path)
{
	struct package *copy = package_new(path);

	copy->is_installed = package->is_installed;
	copy->is_unread = package->is_unread;
	copy->is_compact = package->is_compact;
	copy->is_declared = package->is_declared;
	copy->stands_for_any_release = package->stands_for_any_release;
	copy->build = arena_string(&copy->arena, package->build);
	package_set_project(copy, package->project);
	copy->size = package->size;
	copy->format = package->format;
	copy->name = arena_string(&copy->arena, package->name);
	copy->version = arena_string(&copy->arena, package->version);
	vec_each(claim, &package->claims)
		package_add_claim(copy, claim->kind, claim->text);
	vec_each(word, &package->named_libraries)
		*vec_push(&copy->named_libraries) = arena_string(&copy->arena, *word);
	copy->installer = arena_string(&copy->arena, package->installer);
	copy->source_folder = arena_string(&copy->arena, package->source_folder);
	vec_each(file, &package->files)
		package_add_file(copy, *file);
	return copy;
}

void package_free(struct package *package)
{
	if (!package)
		return;
	vec_deinit(&package->files);
	vec_deinit(&package->claims);
	vec_deinit(&package->named_libraries);
	arena_deinit(&package->arena);
	free(package);
}

void package_add_claim(struct package *package, enum claim_kind kind, const char *text)
{
	static const struct requirement none;
	struct claim claim = { kind, arena_string(&package->arena, text), &none };

	if (text && (kind == CLAIM_REQUIRES || kind == CLAIM_CONSTRAINS)) {
		struct requirement requirement = requirement_parse(claim.text);

		claim.requirement = arena_copy(&package->arena, &requirement, sizeof(requirement));
	}
	if (text)
		*vec_push(&package->claims) = claim;
}

void package_set_project(struct package *package, struct project project)
{
	package->project = (struct project){ arena_string(&package->arena, project.tool),
					     arena_string(&package->arena, project.folder),
					     arena_string(&package->arena, project.oldest_python) };
}

bool package_has_claim(const struct package *package, enum claim_kind kind)
{
	vec_each(claim, &package->claims)
		if (claim->kind == kind)
			return true;
	return false;
}
enum certainty package_certainty_of(const struct package *package, const char *path)
{
	for (size_t i = 0; package && i < package->claims.count; i++) {
		const struct claim *claim = &package->claims.at[i];

		if ((claim->kind == CLAIM_ALWAYS_LOADS || claim->kind == CLAIM_GUARDS) &&
		    ends_with(path, claim->text) &&
		    (strlen(path) == strlen(claim->text) ||
		     strchr("/!", path[strlen(path) - strlen(claim->text) - 1])))
			return claim->kind == CLAIM_GUARDS ? CERTAINTY_GUARDED : CERTAINTY_ALWAYS;
	}
	return CERTAINTY_UNSEEN;
}

void package_add_file(struct package *package, struct listed_file file)
{
	file.path = arena_string(&package->arena, file.path);
	file.digest = arena_string(&package->arena, file.digest);
	*vec_push(&package->files) = file;
}

bool package_is_only_a_shadow(const struct package *package)
{
	static const char *const others[] = { "conda", "debian", "dpkg", "rpm" };

	return package->format == PACKAGE_WHEEL && package->installer &&
	       name_index(others, COUNT_OF(others), package->installer) >= 0;
}

const char *specification_of_release(const struct package *package, struct arena *arena)
{
	if (!package->version)
		return package->name;
	if (package->format == PACKAGE_CONDA && package->build)
		return arena_printf(arena, "%s=%s=%s", package->name, package->version,
				    package->build);
	return arena_printf(arena, package->format == PACKAGE_CONDA ? "%s=%s" : "%s==%s",
			    package->name, package->version);
}
