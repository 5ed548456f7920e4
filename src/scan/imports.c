#include "scan/imports.h"

#include "base/index.h"
#include "cuda/library.h"
#include "input/layout.h"
#include "model/supplier.h"

#define MAX_TOP_MODULES 4
#define MAX_VISITS 1000000

struct module {
	const char *name; /* "cupy._core" */
	struct layout_file *source; /* NULL for a binary, or a folder without __init__.py */
	bool is_package, holds_binary;
	size_t builds; /* of a binary: there may be one for each Python */
	size_t children, last_child;
	enum certainty certainty;
};

struct visit {
	size_t module;
	const char *function; /* NULL for the module's top */
	enum certainty certainty;
};

struct follower {
	const struct package_contents *contents;
	struct index names; /* the first module stands for site-packages itself */
	VEC(struct module) modules;
	struct index places; /* a module and a function */
	VEC(enum certainty) reached;
	VEC(struct visit) visits;
	struct index stems; /* of the binaries, as library_word() has them */
	VEC(struct opened {
		size_t count;
		enum certainty certainty;
	}) opened;
	enum certainty opens_unnamed; /* the surest call that opens a library which its module does
					 not name */
	bool may_open_any; /* by ctypes, from a list that is not in its source */
	name_list guarded; /* once the import has been followed: the binaries that it guards, as
			      source would name them */
	struct index others; /* other packages' modules that it always imports */
};

/* Most modules are never reached, so each is parsed as it is. */
static const source_steps *steps_of(const struct follower *follower, const struct module *module)
{
	if (!module->source->has_steps)
		layout_add_steps(module->source, module->source->values.count ? &(name_list){ 0 } :
										&follower->guarded);
	return &module->source->steps;
}

/* NULL unless Python could import the file. The caller frees it. */
static char *module_name(const char *path)
{
	const char *name = base_name(path);
	size_t size = starts_with(name, "__init__.") && name > path ?
			      (size_t)(name - path) - 1 :
			      (size_t)(name - path) + strcspn(name, ".");

	if (!size || strcspn(path, ".-+ ") < size ||
	    !(ends_with(name, ".py") || ends_with(name, ".so") || ends_with(name, ".pyd")))
		return NULL;
	char *module = memory_printf("%.*s", (int)size, path);
	for (char *at = module; (at = strchr(at, '/'));)
		*at = '.';
	return module;
}

/* With each package that it lies in. */
static struct module *add_module(struct follower *follower, const char *name, bool is_binary)
{
	size_t parent = 0, number = 0;

	for (size_t size = 0; name[size]; parent = number) {
		size += 1 + strcspn(name + size + 1, ".");
		if (index_add(&follower->names, name, size, &number)) {
			vec_push(&follower->modules)->name = follower->names.keys.at[number].bytes;
			follower->modules.at[parent].children++;
			follower->modules.at[parent].last_child = number;
		}
		follower->modules.at[number].holds_binary |= is_binary;
	}
	return &follower->modules.at[number];
}

static void add_modules(struct follower *follower)
{
	index_add_text(&follower->names, "", NULL);
	vec_push(&follower->modules)->name = "";
	vec_each(source, &follower->contents->sources) {
		AUTO(free) char *name = module_name(source->path);
		struct module *module = name ? add_module(follower, name, false) : NULL;

		if (module) {
			module->source = source->file;
			module->is_package = same_text(base_name(source->path), "__init__.py");
		}
	}
	vec_each(path, &follower->contents->binaries) {
		AUTO(free) char *name = module_name(*path);

		if (name)
			add_module(follower, name, true)->builds++;
		index_text_item(&follower->stems, &follower->opened,
				library_word(base_name(*path)).text)
			->count++;
	}
}

static void reach(struct follower *follower, struct visit visit)
{
	struct label key =
		label_printf("%zu %.70s", visit.module, visit.function ? visit.function : "");
	enum certainty *reached = index_text_item(&follower->places, &follower->reached, key.text);

	if (*reached >= visit.certainty || follower->visits.count >= MAX_VISITS)
		return;
	*reached = visit.certainty;
	if (!visit.function)
		follower->modules.at[visit.module].certainty = visit.certainty;
	*vec_push(&follower->visits) = visit;
}

/* Python imports each package on the way. Tells whether the module is one of the package's own. */
static bool reach_module(struct follower *follower, const char *name, enum certainty certainty)
{
	size_t number;

	for (size_t size = 0; name[size];) {
		size += 1 + strcspn(name + size + 1, ".");
		if (!index_find(&follower->names, name, size, &number))
			return false;
		reach(follower, (struct visit){ number, NULL, certainty });
	}
	return true;
}

/* The caller frees it. */
static char *absolute_name(const struct module *from, const char *name)
{
	size_t dots = strspn(name, "."), size = strlen(from->name);

	for (size_t up = from->is_package; up < dots; up++)
		while (size && from->name[--size] != '.')
			;
	return memory_printf("%.*s%s%s", dots ? (int)size : 0, from->name,
			     dots && size && name[dots] ? "." : "", name + dots);
}

static void follow_import(struct follower *follower, const struct module *from,
			  const struct source_step *step, enum certainty certainty)
{
	AUTO(free) char *name = absolute_name(from, step->text);

	if (!reach_module(follower, name, certainty) && certainty == CERTAINTY_ALWAYS)
		index_add_text(&follower->others, name, NULL);
	for (const char *at = step->names; at && *at; at += strcspn(at, " ") + 1) {
		AUTO(free) char *inner = memory_printf("%s.%.*s", name, (int)strcspn(at, " "), at);

		reach_module(follower, inner, certainty);
	}
}

static bool lists_name(const char *names, const char *name)
{
	for (const char *at = names; at && *at; at += strcspn(at, " ") + 1)
		if (starts_with(at, name) && at[strlen(name)] == ' ')
			return true;
	return false;
}

/* The function is the module's own, unless it was imported from another. */
static void follow_call(struct follower *follower, size_t number, const char *function,
			enum certainty certainty)
{
	const struct module *from = &follower->modules.at[number];

	vec_each(step, steps_of(follower, from)) {
		AUTO(free) char *name =
			lists_name(step->names, function) ? absolute_name(from, step->text) : NULL;

		if (name)
			index_find_text(&follower->names, name, &number);
	}
	reach(follower, (struct visit){ number, function, certainty });
}

/* Of several libraries that a module names, it may open any one. */
static void follow_opening(struct follower *follower, const struct module *from,
			   const struct source_step *step, enum certainty certainty)
{
	size_t count = 0, number;

	vec_each(word, &from->source->values)
		count += index_find_text(&follower->stems, *word, &number) ?
				 follower->opened.at[number].count :
				 0;
	vec_each(word, &from->source->values)
		if (index_find_text(&follower->stems, *word, &number))
			follower->opened.at[number].certainty =
				MAX(follower->opened.at[number].certainty,
				    count > 1 ? MIN(certainty, CERTAINTY_SOMETIMES) : certainty);
	if (!count)
		follower->opens_unnamed = MAX(follower->opens_unnamed, certainty);
	follower->may_open_any |= step->kind == STEP_OPEN && !count;
}

static void follow_visits(struct follower *follower, size_t first)
{
	for (size_t i = first; i < follower->visits.count; i++) {
		struct visit visit = follower->visits.at[i];
		const struct module *module = &follower->modules.at[visit.module];

		/* A binary comes before source of the same name. */
		if (!module->source || module->builds)
			continue;
		vec_each(step, steps_of(follower, module)) {
			enum certainty certainty = MIN(visit.certainty, step->certainty);

			if (!same_text(step->function, visit.function))
				continue;
			if (step->kind == STEP_IMPORT)
				follow_import(follower, module, step, certainty);
			else if (step->kind == STEP_CALL)
				follow_call(follower, visit.module, step->text, certainty);
			else
				follow_opening(follower, module, step, certainty);
		}
	}
}

/* Nobody imports these for the package's sake. */
static bool is_aside(const char *name)
{
	static const char *const names[] = { "test",  "tests",	   "testing",	 "examples",
					     "docs",  "benchmark", "benchmarks", "scripts",
					     "setup", "conftest" };

	for (const char *at = name; *at; at += *at == '.') {
		if (name_index(names, COUNT_OF(names), label_of(at, strcspn(at, ".")).text) >= 0)
			return true;
		at += strcspn(at, ".");
	}
	return false;
}

/* Packages share folders such as "nvidia" and "cuda", which do nothing themselves. */
static const struct module *below_namespace(const struct follower *follower,
					    const struct module *module)
{
	while (!module->builds && !(module->source && steps_of(follower, module)->count) &&
	       module->children == 1 && follower->modules.at[module->last_child].children)
		module = &follower->modules.at[module->last_child];
	return module;
}

/* One that is named as the package is, or as it starts, stands alone. Else those that hold its
 * binaries do, and else any that is public. */
static int rank_of_top(const struct module *module, const struct package *package)
{
	if (!(module->source || module->builds) || is_aside(module->name))
		return 0;
	if (names_are_alike(module->name, package->name))
		return 4;
	if (package->name &&
	    starts_with(name_normalised(package->name).text,
			label_printf("%.90s-", name_normalised(module->name).text).text))
		return 3;
	return *module->name == '_' || (module->builds && starts_with(module->name, "lib")) ?
		       0 :
		       1 + module->holds_binary;
}

/* A folder without __init__.py does nothing, so people import the extension in it, as mlx.core. */
static const struct module *sole_extension(const struct follower *follower)
{
	const struct module *found = NULL;

	vec_each(module, &follower->modules) {
		const char *dot = strchr(module->name, '.');

		if (!module->builds || !dot || strchr(dot + 1, '.') || dot[1] == '_' ||
		    starts_with(dot, ".lib") || is_aside(module->name))
			continue;
		if (found)
			return NULL;
		found = module;
	}
	return found;
}

static void reach_tops(struct follower *follower, struct package *package)
{
	size_t count = 0;

	for (int rank = 4; rank && !count; rank--) {
		for (size_t i = 1; i < follower->modules.count && count < MAX_TOP_MODULES; i++) {
			const struct module *top =
				below_namespace(follower, &follower->modules.at[i]);

			if (strchr(follower->modules.at[i].name, '.') ||
			    rank_of_top(top, package) != rank)
				continue;
			if (top->builds || steps_of(follower, top)->count ||
			    !starts_with(top->name, "nvidia"))
				package_add_claim(package, CLAIM_MODULE, top->name);
			reach_module(follower, top->name, CERTAINTY_ALWAYS);
			count++;
		}
	}
	const struct module *sole = count ? NULL : sole_extension(follower);
	if (sole) {
		package_add_claim(package, CLAIM_MODULE, sole->name);
		reach_module(follower, sole->name, CERTAINTY_ALWAYS);
	}
}

static enum certainty certainty_of_binary(const struct follower *follower, const char *path)
{
	AUTO(free) char *name = module_name(path);
	enum certainty certainty = CERTAINTY_UNSEEN;
	size_t number;

	if (name && index_find_text(&follower->names, name, &number))
		certainty = MIN(follower->modules.at[number].certainty,
				follower->modules.at[number].builds > 1 ? CERTAINTY_SOMETIMES :
									  CERTAINTY_ALWAYS);
	if (index_find_text(&follower->stems, library_word(base_name(path)).text, &number))
		certainty = MAX(certainty, follower->opened.at[number].certainty);
	/* What a wheel has vendored is loaded by its other binaries. */
	return certainty || strstr(path, ".libs/") ? certainty :
						     follower->opens_unnamed == CERTAINTY_GUARDED;
}

/* faiss's wheels open what a data file lists, which is what they require. */
static void name_required_libraries(struct package *package)
{
	for (size_t i = 0; i < nvidia_library_count; i++)
		if (package_requires_library(package,
					     &(struct library_name){ &nvidia_libraries[i] }, NULL))
			*vec_push(&package->named_libraries) = arena_string(
				&package->arena,
				label_in_lower_case(library_short_name(&nvidia_libraries[i])).text);
}

void imports_follow(const struct package_contents *contents, struct package *package)
{
	struct follower follower = { contents };

	add_modules(&follower);
	reach_tops(&follower, package);
	follow_visits(&follower, 0);
	if (follower.may_open_any)
		name_required_libraries(package);

	/* A guard counts only if no other module, which a program could import, goes without one.
	 */
	size_t first = follower.visits.count;
	enum certainty opens_unnamed = follower.opens_unnamed;
	vec_each(path, &contents->binaries)
		if (certainty_of_binary(&follower, *path) == CERTAINTY_GUARDED)
			*vec_push(&follower.guarded) =
				arena_text(&follower.names.arena, base_name(*path),
					   strcspn(base_name(*path), "."));
	for (size_t i = 1; follower.guarded.count && i < follower.modules.count; i++)
		if (!follower.modules.at[i].certainty && !follower.modules.at[i].builds &&
		    !is_aside(follower.modules.at[i].name))
			reach(&follower, (struct visit){ i, NULL, CERTAINTY_SOMETIMES });
	follow_visits(&follower, first);
	follower.opens_unnamed = opens_unnamed;

	vec_each(path, &contents->binaries) {
		enum certainty certainty = certainty_of_binary(&follower, *path);

		if (certainty == CERTAINTY_ALWAYS || certainty == CERTAINTY_GUARDED)
			package_add_claim(package,
					  certainty == CERTAINTY_ALWAYS ? CLAIM_ALWAYS_LOADS :
									  CLAIM_GUARDS,
					  *path);
	}
	vec_each(other, &follower.others.keys)
		package_add_claim(package, CLAIM_ALWAYS_IMPORTS, other->bytes);
	index_deinit(&follower.names);
	index_deinit(&follower.places);
	index_deinit(&follower.stems);
	index_deinit(&follower.others);
	vec_deinit(&follower.guarded);
	vec_deinit(&follower.modules);
	vec_deinit(&follower.reached);
	vec_deinit(&follower.visits);
	vec_deinit(&follower.opened);
}
