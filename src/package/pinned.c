#include "package/pinned.h"

#include "loader/install.h"
#include "model/package_version.h"
#include "model/supplier.h"

struct installation {
	const struct pins *pins;
	const struct file *list;
	const struct catalog *catalog;
	struct inventory *inventory;
	struct environment *layout; /* only for the paths that it gives to files */
	struct index paths, names;
	VEC(const struct record *) records;
};

static struct package *add_package(struct installation *installation, const struct package *like)
{
	AUTO(free) char *path = memory_printf(
		like->format == PACKAGE_CONDA ? "%sconda-meta/%s-%s.json" : "%s%s-%s.dist-info",
		like->format == PACKAGE_CONDA ? installation->layout->path :
						installation->layout->sites.at[0],
		name_normalised(like->name).text, like->version ? like->version : "0");
	struct package *package = *vec_push(&installation->inventory->packages) =
		package_copy(like, path);

	package->is_installed = package->is_from_report = true;
	package->argument = installation->list->place.argument;
	package->installer =
		like->format == PACKAGE_CONDA ? "conda" : installation->pins->installer;
	index_add_text(&installation->names, name_normalised(like->name).text, NULL);
	return package;
}

/* Where two packages have one path, no list tells which came last. Both then claim the one file. */
static void add_record(struct installation *installation, const struct record *record)
{
	struct package *package = add_package(installation, record->package);
	struct environment *layout = installation->layout;

	*vec_push(&installation->records) = record;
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

/* Its tag tells whoever fetches it which of the release's files is meant. */
static struct package *add_unread(struct installation *installation, const struct pin *pin)
{
	const struct platform *platform = &installation->pins->platform;
	const char *minor = platform->python.text;
	struct package *package = add_package(
		installation,
		&(struct package){ .format = pin->conda_build ? PACKAGE_CONDA : PACKAGE_WHEEL,
				   .name = pin->name,
				   .version = pin->version });
	const char *system = same_text(platform->machine, cpu_names[CPU_AARCH64]) ?
				     "linux_aarch64" :
				     "linux_x86_64";

	skip_prefix(&minor, "3.");
	package->is_unread = true;
	package_add_claim(package, CLAIM_TAG,
			  label_printf("%s%s-none-%s", *minor ? "cp3" : "py3", minor,
				       platform->is_windows ? "win_amd64" : system)
				  .text);
	return package;
}

static void add_required(struct installation *installation, const struct package *package,
			 const char *extras);

static void add_requirement(struct installation *installation,
			    const struct requirement *requirement) // NOLINT(misc-no-recursion)
{
	const char *name = requirement->name.text;
	const struct record *record =
		catalog_next(installation->catalog, name, requirement->versions.text,
			     &installation->pins->platform, NULL);

	if (index_find_text(&installation->names, name, NULL) ||
	    !(supplier_is_nvidias(name) || catalog_knows(installation->catalog, name)))
		return;
	if (record)
		add_record(installation, record);
	else
		package_add_claim(add_unread(installation, &(struct pin){ name }), CLAIM_CONSTRAINS,
				  label_printf("%s%s", name, requirement->versions.text).text);
	if (record && requirement->extras.text[0])
		add_required(installation, record->package, requirement->extras.text);
}

static void add_required(struct installation *installation, const struct package *package,
			 const char *extras) // NOLINT(misc-no-recursion)
{
	vec_each(claim, &package->claims) {
		struct requirement requirement = requirement_parse(claim->text);

		if (claim->kind == CLAIM_REQUIRES &&
		    requirement_holds_under(&requirement, &installation->pins->platform, extras))
			add_requirement(installation, &requirement);
	}
}

/*
 * A whole list has most of the NVIDIA wheels that its packages require. One that someone wrote by
 * hand leaves those to the installer, though it may pin a few.
 */
static bool leaves_out_requirements(const struct installation *installation)
{
	const struct pins *pins = installation->pins;
	size_t required = 0, listed = 0;
	bool has_nvidias = false;

	vec_each(pin, &pins->all) {
		if (pin->conda_build && !pins->is_excerpt)
			return false;
		has_nvidias |= supplier_is_nvidias(pin->name);
	}
	vec_each(record, &installation->records)
		vec_each(claim, &(*record)->package->claims) {
			struct requirement requirement = requirement_parse(claim->text);

			if (claim->kind != CLAIM_REQUIRES ||
			    !supplier_is_nvidias(requirement.name.text) ||
			    !requirement_holds_under(&requirement, &pins->platform, ""))
				continue;
			required++;
			listed += index_find_text(&pins->names, requirement.name.text, NULL);
		}
	return pins->is_excerpt || !has_nvidias || 2 * listed < required;
}

/* What PyTorch's own index calls this wheel's build: "cu124", by the runtime that it pins. */
static struct label build_of_torch(const struct record *torch, const struct platform *platform)
{
	struct library_name runtime = { library_of_word("cudart") };
	const char *text = package_requires_library(torch->package, &runtime, platform);
	unsigned cuda = package_version_minor_release(
		specifiers_lower_bound(requirement_parse(text ? text : "").versions.text).text);

	return cuda ? label_printf("cu%u%u", version_major(cuda), version_minor(cuda)) :
		      label_printf("cpu");
}

/* The text may tell of another build than the plain wheel's, which torch's own extensions share. */
static const char *other_build_of_torch(const struct pins *pins, const struct catalog *catalog)
{
	size_t number;

	if (!pins->torch_build.text[0] || !index_find_text(&pins->names, "torch", &number))
		return NULL;

	const struct record *plain =
		catalog_find(catalog, "torch", pins->all.at[number].version, &pins->platform);

	return plain && same_text(build_of_torch(plain, &pins->platform).text,
				  pins->torch_build.text) ?
		       NULL :
		       pins->torch_build.text;
}

static void add_pin(struct installation *installation, struct pin pin, const char *torch_build)
{
	static const char *const of_that_index[] = { "torch", "torchvision", "torchaudio" };
	const struct pins *pins = installation->pins;
	struct label name = name_normalised(pin.name), version;

	/* pip lists conda's pytorch as torch. */
	if (same_text(name.text, "torch") && !pin.conda_build &&
	    index_find_text(&pins->names, "pytorch", NULL))
		return;
	if (torch_build && pin.version && !pin.conda_build && !strchr(pin.version, '+') &&
	    name_index(of_that_index, COUNT_OF(of_that_index), name.text) >= 0) {
		version = label_printf("%s+%s", pin.version, torch_build);
		pin.version = version.text;
	}

	const struct record *record =
		pin.conda_build ?
			catalog_find_conda(installation->catalog, pin.name, pin.version,
					   pin.conda_build) :
			catalog_find(installation->catalog, pin.name, pin.version, &pins->platform);

	if (record)
		add_record(installation, record);
	else
		add_unread(installation, &pin);
}

void pins_install(const struct pins *pins, const struct file *list, const struct catalog *catalog,
		  struct inventory *inventory)
{
	AUTO(environment_free) struct environment *layout = memory_zeroed(1, sizeof(*layout));
	struct installation installation = { pins, list, catalog, inventory, layout };
	struct system *system = *vec_push(&inventory->systems) = system_new();
	const char *torch_build = other_build_of_torch(pins, catalog);

	inventory->lists_of_pins++;
	system->space = place_space(list->place.argument, true);
	layout->path = arena_printf(&layout->arena, "%s!" PINNED_PREFIX, list->path);
	*vec_push(&layout->sites) =
		arena_printf(&layout->arena, "%slib/python%s/site-packages/", layout->path,
			     pins->platform.python.text[0] ? pins->platform.python.text : "3");
	vec_each(pin, &pins->all)
		add_pin(&installation, *pin, torch_build);
	for (size_t i = leaves_out_requirements(&installation) ? 0 : SIZE_MAX;
	     i < installation.records.count; i++)
		add_required(&installation, installation.records.at[i]->package, "");
	index_deinit(&installation.paths);
	index_deinit(&installation.names);
	vec_deinit(&installation.records);
}
