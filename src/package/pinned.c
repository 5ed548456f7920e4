#include "package/pinned.h"

#include "loader/install.h"
#include "model/package_version.h"
#include "model/supplier.h"
#include "package/resolver.h"
#include "package/torch.h"

/* Each may fetch what the one before has come to require. */
#define MAX_ROUNDS 20

static void add_pinned(const struct catalog *catalog, const struct pins *pins, struct pin pin,
		       pinned_list *list)
{
	const struct record *record = record_for_pin(catalog, pins, &pin);

	*vec_push(list) = (struct pinned){ pin, record,
					   (!record && !pin.is_pure) ||
						   (record && record->package->is_declared &&
						    (pin.url || pins->index_options.count)) };
}

/* A whole list has most of the NVIDIA wheels that its packages require. One that someone wrote by
 * hand leaves those to the installer, though it may pin a few. */
static bool leaves_out_requirements(const struct pins *pins, const pinned_list *list)
{
	size_t required = 0, listed = 0;
	bool has_nvidias = false;

	vec_each(pinned, list) {
		if (pinned->pin.conda_build && !pins->is_report)
			return false;
		has_nvidias |= supplier_is_nvidias(pinned->pin.name);
		for (size_t i = 0; pinned->record && i < pinned->record->package->claims.count;
		     i++) {
			const struct claim *claim = &pinned->record->package->claims.at[i];

			if (claim->kind != CLAIM_REQUIRES ||
			    !supplier_is_nvidias(claim->requirement->name.text) ||
			    !requirement_holds_under(claim->requirement, &pins->platform, ""))
				continue;
			required++;
			listed += pins_find(pins, claim->requirement->name.text) != NULL;
		}
	}
	return pins->is_report || !has_nvidias || 2 * listed < required;
}

/* Tells whether there was any. */
static bool add_requirements(const struct catalog *catalog, struct pins *pins, bool only_of_extras,
			     pinned_list *list)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	struct environment listed = { .platform = pins->platform };
	SCOPED(plan_deinit) struct plan plan = plan_for(catalog, &listed);
	size_t count = list->count;

	plan.only_adds = true;
	plan.platform.torch_build = torch_build_of_list(pins);
	vec_each(pinned, list) {
		struct package *package = arena_zeroed(&arena, 1, sizeof(*package));

		package->name = same_text(pinned->pin.name, "pytorch") ? "torch" : pinned->pin.name;
		*vec_push(&listed.packages) = package;
	}
	vec_each(pinned, list)
		if (pinned->record && !pinned->pin.conda_build &&
		    (pinned->pin.extras || !only_of_extras))
			plan_complete(&plan, pinned->record->package, pinned->pin.extras);
	vec_each(step, &plan.steps)
		add_pinned(catalog, pins,
			   (struct pin){ step->record->name,
					 step->record->package->stands_for_any_release ?
						 NULL :
						 step->record->version,
					 .specifiers = "", .extras = step->extras },
			   list);
	vec_each(requirement, &plan.unknown)
		add_pinned(catalog, pins,
			   (struct pin){ (*requirement)->name.text,
					 specifiers_pin((*requirement)->versions.text),
					 (*requirement)->versions.text,
					 (*requirement)->extras.text[0] ?
						 (*requirement)->extras.text :
						 NULL },
			   list);
	vec_deinit(&listed.packages);
	return list->count > count;
}

/* A compact record of torch can speak only of the extensions that are in its catalog. */
static void want_whole_torch(pinned_list *list)
{
	bool has_other_extension = false;

	vec_each(pinned, list)
		for (size_t i = 0; pinned->record && !pinned->record->package->is_compact &&
				   i < pinned->record->files.count;
		     i++)
			has_other_extension |= file_needs_torch(pinned->record->files.at[i]) &&
					       !record_is_torch(pinned->record);
	vec_each(pinned, list)
		pinned->wants_file |= has_other_extension && pinned->record &&
				      pinned->record->package->is_compact &&
				      record_is_torch(pinned->record);
}

static struct error *ask_source(struct record_source source, const struct pins *pins,
				pinned_list *list)
{
	bool wants_any = false;

	vec_each(pinned, list)
		wants_any |= pinned->wants_file &= !pinned->was_asked_for;
	if (wants_any && source.find)
		TRY(source.find(source.context, pins, list));
	vec_each(pinned, list)
		pinned->was_asked_for |= pinned->wants_file;
	return NULL;
}

struct error *pins_resolve(struct pins *pins, const struct catalog *catalog,
			   struct record_source source, pinned_list *ret)
{
	/* pip lists conda's pytorch as torch. */
	vec_each(pin, &pins->all)
		if (!names_are_alike(pin->name, "torch") || pin->conda_build ||
		    !pins_find(pins, "pytorch"))
			add_pinned(catalog, pins, *pin, ret);
	TRY(ask_source(source, pins, ret));
	bool only_of_extras = !leaves_out_requirements(pins, ret);
	for (int round = 0; !pins->is_whole && round < MAX_ROUNDS &&
			    add_requirements(catalog, pins, only_of_extras, ret);
	     round++)
		TRY(ask_source(source, pins, ret));
	want_whole_torch(ret);
	return ask_source(source, pins, ret);
}

struct installation {
	const struct pins *pins;
	const struct file *list;
	struct inventory *inventory;
	struct environment *layout; /* only for the paths that it gives to files */
	struct index paths;
};

static struct package *add_package(struct installation *installation, const struct pin *pin,
				   const struct package *like)
{
	const char *version =
		pin->version || like->stands_for_any_release ? pin->version : like->version;
	AUTO(free) char *path = memory_printf(
		like->format == PACKAGE_CONDA ? "%sconda-meta/%s-%s.json" : "%s%s-%s.dist-info",
		like->format == PACKAGE_CONDA ? installation->layout->path :
						installation->layout->sites.at[0],
		name_normalised(like->name).text, version ? version : "0");
	struct package *package = *vec_push(&installation->inventory->packages) =
		package_copy(like, path);

	package->version = arena_string(
		&package->arena,
		like->is_declared || (like->version && strchr(like->version, '+')) ? like->version :
										     version);
	package->build = arena_string(&package->arena, pin->conda_build);
	package->is_installed = package->is_from_report = true;
	package->argument = installation->list->place.argument;
	package->installer =
		like->format == PACKAGE_CONDA ? "conda" : installation->pins->installer;
	package_set_project(package, installation->pins->project);
	return package;
}

/* Where two packages have one path, no list tells which came last. Both then claim the one file. */
static void add_record(struct installation *installation, const struct pin *pin,
		       const struct record *record)
{
	struct package *package = add_package(installation, pin, record->package);
	struct environment *layout = installation->layout;

	vec_each(file, &record->files) {
		environment_install_file(layout, *file);
		const struct environment_file *placed = &layout->files.at[layout->files.count - 1];

		package_add_file(package, (struct listed_file){ placed->path });
		if (!index_add_text(&installation->paths, placed->path, NULL))
			continue;
		struct file *copy = *vec_push(&installation->inventory->files) =
			file_copy(*file, placed->path);
		copy->owner = NULL;
		copy->place = (struct place){ strlen(installation->list->path), 0, REACH_DIRECTORY,
					      package->argument };
		vec_each(alias, &placed->aliases)
			*vec_push(&copy->aliases) = arena_string(&copy->arena, *alias);
	}
}

/* Its tag tells which of the release's files is meant. */
static void add_without_record(struct installation *installation, const struct pin *pin)
{
	const struct platform *platform = &installation->pins->platform;
	const char *minor = platform->python.text;
	struct package *package = add_package(
		installation, pin,
		&(struct package){ .format = pin->conda_build ? PACKAGE_CONDA : PACKAGE_WHEEL,
				   .name = pin->name,
				   .is_unread = !pin->is_pure });
	const char *system = same_text(platform->machine, cpu_names[CPU_AARCH64]) ?
				     "linux_aarch64" :
				     "linux_x86_64";

	skip_prefix(&minor, "3.");
	package_add_claim(package, CLAIM_TAG,
			  pin->is_pure ? "py3-none-any" :
					 label_printf("%s%s-none-%s", *minor ? "cp3" : "py3", minor,
						      platform->is_windows ? "win_amd64" : system)
						 .text);
	if (!pin->version && pin->specifiers)
		package_add_claim(package, CLAIM_CONSTRAINS,
				  label_printf("%.45s%.45s", pin->name, pin->specifiers).text);
}

void pins_install(const struct pins *pins, const pinned_list *pinned, const struct file *list,
		  struct inventory *inventory)
{
	AUTO(environment_free) struct environment *layout = memory_zeroed(1, sizeof(*layout));
	struct installation installation = { pins, list, inventory, layout };
	struct system *system = *vec_push(&inventory->systems) = system_new();

	inventory->lists_of_pins++;
	system->space = place_space(list->place.argument, true);
	system->stated_platform = pins->platform;
	layout->path = arena_printf(&layout->arena, "%s!" PINNED_PREFIX, list->path);
	*vec_push(&layout->sites) =
		arena_printf(&layout->arena, "%slib/python%s/site-packages/", layout->path,
			     pins->platform.python.text[0] ? pins->platform.python.text : "3");
	vec_each(entry, pinned) {
		if (entry->record)
			add_record(&installation, &entry->pin, entry->record);
		else
			add_without_record(&installation, &entry->pin);
	}
	if (pins->is_report && pins->error && pinned->count)
		package_add_claim(inventory->packages.at[inventory->packages.count - 1],
				  CLAIM_REPORTED_ERROR, pins->error);
	index_deinit(&installation.paths);
}
