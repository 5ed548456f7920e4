#include "loader/environment.h"

#include "base/path.h"
#include "loader/install.h"
#include "loader/sites.h"
#include "model/supplier.h"
#include "scan/home.h"

/* What lies in one home. */
struct part {
	enum home_kind kind;
	const char *path, *prefix; /* as the file system names them */
	struct path_space space;
	unsigned argument;
	VEC(const struct file *) files;
	VEC(const struct package *) packages;
	VEC(const struct layout_file *) layout_files;
	const struct layout_file *venv;
	bool is_partial; /* the user named something within it */
	bool is_taken; /* by a Python environment */
};

typedef VEC(struct part *) part_list;

struct finder {
	struct environments *environments;
	const struct inventory *inventory;
	const struct environment_options *options;
	struct homes homes;
	struct index keys;
	part_list parts;
	struct index prefixes;
	VEC(part_list) sites_of_prefix;
	struct index claimed_files; /* that a Python imports from outside its own folders */
	struct arena arena;
};

static char *key_of(unsigned space, const char *path)
{
	return memory_printf("%u %s", space, path);
}

static struct part *find_part(const struct finder *finder, unsigned space, const char *path)
{
	AUTO(free) char *key = key_of(space, path);
	size_t number;

	return index_find_text(&finder->keys, key, &number) ? finder->parts.at[number] : NULL;
}

static const char *folder_named(struct finder *finder, struct path_space space, const char *path,
				size_t size)
{
	AUTO(free) char *spelling = memory_printf("%.*s", (int)size, path);

	return file_system_folder(&finder->environments->files, space, spelling);
}

static struct part *part_for(struct finder *finder, const char *path, struct home home,
			     unsigned argument, bool is_from_report)
{
	const struct rootfs *rootfs = homes_rootfs(&finder->homes, path, argument);
	struct path_space space = { place_space(argument, is_from_report), rootfs,
				    !is_from_report && !rootfs };
	const char *folder = folder_named(finder, space, path, home.size);
	AUTO(free) char *key = key_of(space.number, folder);
	struct part **part = index_text_item(&finder->keys, &finder->parts, key);

	if (*part)
		return *part;
	*part = arena_zeroed(&finder->arena, 1, sizeof(**part));
	**part = (struct part){ home.kind, folder,
				folder_named(finder, space, path, home.prefix_size), space,
				argument };
	if (home.kind == HOME_SITE) {
		AUTO(free) char *prefix = key_of(space.number, (*part)->prefix);
		part_list *sites =
			index_text_item(&finder->prefixes, &finder->sites_of_prefix, prefix);

		*vec_push(sites) = *part;
	}
	return *part;
}

static struct part *part_of_record(struct finder *finder, const char *path, unsigned argument,
				   bool is_from_report)
{
	return part_for(finder, path,
			home_of_record(&finder->homes, path, argument, is_from_report), argument,
			is_from_report);
}

static void sort_into_parts(struct finder *finder)
{
	const struct inventory *inventory = finder->inventory;

	vec_each(item, &inventory->files) {
		const struct file *file = *item;

		if (file->place.is_supplier)
			continue;

		struct home home =
			home_of(&finder->homes, file->path, file->place, file->is_from_report);
		struct part *part = part_for(finder, file->path, home, file->place.argument,
					     file->is_from_report);
		*vec_push(&part->files) = file;
		part->is_partial |= file->place.root_size > home.size;
	}
	vec_each(item, &inventory->packages) {
		const struct package *package = *item;
		AUTO(free) char *inside =
			memory_printf("%s%s", package->path, package->is_installed ? "" : "!x");
		struct part *part =
			part_of_record(finder, inside, package->argument, package->is_from_report);

		*vec_push(&part->packages) = package;
	}
	vec_each(file, &inventory->layout_files) {
		struct part *part = part_of_record(finder, (*file)->path, (*file)->argument,
						   (*file)->is_from_report);

		*vec_push(&part->layout_files) = *file;
		if ((*file)->kind == LAYOUT_VENV && part->kind == HOME_PREFIX)
			part->venv = *file;
	}
}

static const struct system *system_for(struct finder *finder, struct path_space space)
{
	static const struct system unknown = { .root = "" };
	const struct system *own = inventory_system(finder->inventory, space.number);
	const char *given = finder->options->library_path;

	if (!space.rootfs)
		return own ? own : &unknown;

	struct system *system = *vec_push(&finder->environments->systems_of_images) = system_new();
	system->kind = SYSTEM_ROOT;
	system->is_stated = true;
	vec_each(folder, &space.rootfs->loader_folders)
		*vec_push(&system->folders) = *folder;
	system_add_default_folders(system);
	system_set_library_path(system,
				given ? given : rootfs_variable(space.rootfs, "LD_LIBRARY_PATH"));
	return system;
}

static struct environment *add_environment(struct finder *finder, enum environment_kind kind,
					   const struct part *part)
{
	struct environment *environment = memory_zeroed(1, sizeof(*environment));

	*environment = (struct environment){ kind, part->prefix, part->argument, part->space,
					     system_for(finder, part->space) };
	return *vec_push(&finder->environments->each) = environment;
}

static void add_file(struct environment *environment, const struct file *file)
{
	*vec_push(&environment->files) =
		(struct environment_file){ file, file->path, file->aliases };
}

static void add_sources(struct environment *environment, const struct part *part)
{
	vec_each(file, &part->layout_files)
		for (size_t i = 0; (*file)->kind == LAYOUT_SOURCE && i < (*file)->values.count; i++)
			*vec_push(&environment->named_libraries) = (*file)->values.at[i];
}

static void add_part(struct environment *environment, struct part *part)
{
	vec_each(file, &part->files)
		add_file(environment, *file);
	vec_each(package, &part->packages) {
		*vec_push(&environment->packages) = *package;
		environment->is_conda |=
			(*package)->format == PACKAGE_CONDA && (*package)->is_installed;
	}
	add_sources(environment, part);
	environment->is_partial |= part->is_partial && !part->packages.count;
	environment->is_assembled |= strstr(part->path, "!" PINNED_PREFIX) != NULL;
	part->is_taken = true;
}

static bool has_site(const struct environment *environment, const char *folder)
{
	return name_index(environment->sites.at, environment->sites.count, folder) >= 0;
}

/* The files below a folder that is no site folder, such as a project that is installed for editing.
 */
static void add_imported_folder(struct finder *finder, struct environment *environment,
				const char *folder, const struct package *owner)
{
	vec_each(part, &finder->parts) {
		if (((*part)->kind != HOME_FOLDER && (*part)->kind != HOME_ROOT) ||
		    (*part)->space.number != environment->space.number)
			continue;
		if (starts_with((*part)->path, folder) || starts_with(folder, (*part)->path))
			add_sources(environment, *part);
		vec_each(file, &(*part)->files) {
			AUTO(free) char *path = file_system_path(&finder->environments->files,
								 (*part)->space, (*file)->path);
			const void *claim[] = { *file, environment };

			if (!starts_with(path, folder) ||
			    (!*folder && (*path == '/' || starts_with(path, "../"))))
				continue;
			/* No record lists these files, so only here does it show whose they are. */
			if (owner && !(*file)->owner)
				((struct file *)*file)->owner = owner;
			if (!index_add(&finder->claimed_files, claim, sizeof(claim), NULL))
				continue;
			index_add(&finder->claimed_files, file, sizeof(void *), NULL);
			add_file(environment, *file);
		}
	}
}

static const char *folder_at(struct finder *finder, const struct environment *environment,
			     const char *path, bool is_absolute)
{
	struct file_system *files = &finder->environments->files;

	return is_absolute ? file_system_absolute(files, environment->space, path) :
			     file_system_folder(files, environment->space, path);
}

static void add_site(struct finder *finder, struct environment *environment, struct part *site,
		     bool reads_path_files);

static void follow_path_file(struct finder *finder, struct environment *environment,
			     const struct layout_file *file) // NOLINT(misc-no-recursion)
{
	vec_each(line, &file->values) {
		AUTO(free) char *spelling = path_file_folder(file, *line);
		const char *folder = folder_at(finder, environment, spelling, **line == '/');
		struct part *site = find_part(finder, environment->space.number, folder);

		if (site && site->kind == HOME_SITE)
			add_site(finder, environment, site, false);
		else
			add_imported_folder(finder, environment, folder, NULL);
	}
}

static void add_site(struct finder *finder, struct environment *environment, struct part *site,
		     bool reads_path_files) // NOLINT(misc-no-recursion)
{
	if (has_site(environment, site->path))
		return;
	*vec_push(&environment->sites) = site->path;
	add_part(environment, site);
	vec_each(file, &site->layout_files) {
		AUTO(free) char *folder = path_folder((*file)->path);

		if (reads_path_files && (*file)->kind == LAYOUT_PATH_FILE &&
		    same_text(folder_at(finder, environment, folder, false), site->path))
			follow_path_file(finder, environment, *file);
	}
	vec_each(package, &site->packages)
		if ((*package)->source_folder)
			add_imported_folder(
				finder, environment,
				folder_at(finder, environment, (*package)->source_folder, true),
				*package);
}

static void add_sites_of_prefix(struct finder *finder, struct environment *environment,
				const char *prefix)
{
	AUTO(free) char *key = key_of(environment->space.number, prefix);
	const char *python = environment->platform.python.text;
	size_t number;

	if (!index_find_text(&finder->prefixes, key, &number))
		return;
	vec_each(site, &finder->sites_of_prefix.at[number]) {
		struct label own = site_python_version((*site)->path);

		if (!own.text[0] || !*python || same_text(own.text, python))
			add_site(finder, environment, *site, true);
	}
}

/* Debian's Python imports from /usr/local as well as from /usr. */
static void add_base(struct finder *finder, struct environment *environment, const char *prefix)
{
	AUTO(free) char *local = memory_printf("%slocal/", prefix);

	add_sites_of_prefix(finder, environment, local);
	add_sites_of_prefix(finder, environment, prefix);
}

static void add_prefix(struct finder *finder, struct environment *environment, struct part *prefix)
{
	const struct layout_file *venv = prefix->venv;

	add_part(environment, prefix);
	environment->is_virtual |= venv != NULL;
	if (!venv || !venv->python_home)
		return;
	environment->python_home = folder_at(finder, environment, venv->python_home, true);
	if (venv->includes_base) {
		AUTO(free) char *base = venv_base_prefix(venv);

		add_base(finder, environment, folder_at(finder, environment, base, true));
	}
}

/* A user's ~/.local and a distribution's /usr/local serve the Python of /usr. */
static void add_systems_sites(struct finder *finder, struct environment *environment)
{
	const char *prefix = environment->path;

	if (ends_with(prefix, "usr/local/")) {
		AUTO(free) char *base = path_folder(prefix);

		add_sites_of_prefix(finder, environment, base);
	} else if (ends_with(prefix, "/.local/") && environment->space.rootfs) {
		add_base(finder, environment, folder_at(finder, environment, "/usr", true));
	}
}

/* @part is a site folder, or a prefix that has none. */
static void add_python(struct finder *finder, struct environment *environment, struct part *part)
{
	struct part *prefix = find_part(finder, part->space.number, part->prefix);

	if (!environment->platform.python.text[0])
		environment->platform.python = site_python_version(part->path);
	add_sites_of_prefix(finder, environment, part->prefix);
	if (prefix && prefix->kind == HOME_PREFIX &&
	    !(finder->options->together && prefix->is_taken))
		add_prefix(finder, environment, prefix);
	if (!environment->is_virtual && !environment->is_conda)
		add_systems_sites(finder, environment);
}

/* Those that take in others come first. */
enum turn { TURN_VIRTUAL, TURN_USER, TURN_LOCAL, TURN_OTHER_SITE, TURN_PREFIX, TURN_COUNT };

static enum turn turn_of(const struct finder *finder, const struct part *part)
{
	const struct part *prefix = find_part(finder, part->space.number, part->prefix);

	if (part->kind != HOME_SITE)
		return TURN_PREFIX;
	if (prefix && prefix->venv)
		return TURN_VIRTUAL;
	if (ends_with(part->prefix, "/.local/"))
		return TURN_USER;
	return ends_with(part->prefix, "usr/local/") ? TURN_LOCAL : TURN_OTHER_SITE;
}

static bool has_own_environment(const struct finder *finder, const struct part *site)
{
	vec_each(other, &finder->environments->each)
		if (same_text((*other)->path, site->prefix) && has_site(*other, site->path))
			return true;
	return finder->options->together;
}

static void add_pythons(struct finder *finder)
{
	for (enum turn turn = 0; turn < TURN_COUNT; turn++) {
		vec_each(item, &finder->parts) {
			struct part *part = *item;

			if ((part->kind != HOME_SITE && part->kind != HOME_PREFIX) ||
			    turn_of(finder, part) != turn)
				continue;
			/* A virtual environment stays one of its own, even where another imports
			 * from it. */
			if (!part->is_taken ||
			    (turn == TURN_VIRTUAL && !has_own_environment(finder, part)))
				add_python(finder,
					   add_environment(finder, ENVIRONMENT_PYTHON, part), part);
		}
	}
}

static void add_the_rest(struct finder *finder)
{
	static const enum environment_kind kinds[] = {
		[HOME_ARCHIVE] = ENVIRONMENT_PACKAGE, [HOME_CACHE] = ENVIRONMENT_CACHE
	};

	vec_each(item, &finder->parts) {
		struct part *part = *item;
		size_t kept = 0;

		if (part->is_taken)
			continue;
		vec_each(file, &part->files)
			if (!index_find(&finder->claimed_files, file, sizeof(void *), NULL))
				part->files.at[kept++] = *file;
		part->files.count = kept;
		if (part->files.count || part->packages.count)
			add_part(add_environment(finder, kinds[part->kind], part), part);
	}
}

static bool is_package_file(const struct part *part)
{
	return part->kind == HOME_ARCHIVE && part->packages.count == 1 &&
	       (part->packages.at[0]->format == PACKAGE_WHEEL ||
		part->packages.at[0]->format == PACKAGE_CONDA);
}

static int compare_arguments(const void *a, const void *b)
{
	const struct part *x = *(const struct part *const *)a, *y = *(const struct part *const *)b;

	return x->argument != y->argument ? COMPARE(x->argument, y->argument) :
					    strcmp(x->path, y->path);
}

/* Package files go into the first site folder, as an installer would put them. */
static void join_all(struct finder *finder)
{
	SCOPED(vec_deinit) part_list parts = { 0 };
	struct part assembled = { .prefix = ASSEMBLED_PREFIX }, *first = &assembled;

	vec_each(part, &finder->parts)
		if ((*part)->kind != HOME_CACHE && !(*part)->space.rootfs)
			*vec_push(&parts) = *part;
	if (!parts.count)
		return;
	vec_sort(&parts, compare_arguments);
	assembled.space = parts.at[0]->space;
	vec_each(part, &parts)
		if (first == &assembled &&
		    ((*part)->kind == HOME_SITE || (*part)->kind == HOME_PREFIX))
			first = *part;

	struct environment *environment = add_environment(finder, ENVIRONMENT_PYTHON, first);
	environment->is_assembled = first == &assembled;
	vec_each(part, &parts)
		if (!(*part)->is_taken &&
		    ((*part)->kind == HOME_SITE || (*part)->kind == HOME_PREFIX))
			add_python(finder, environment, *part);
	vec_each(item, &parts) {
		struct part *part = *item;

		if (part->is_taken)
			continue;
		vec_each(file, &part->files) {
			if (is_package_file(part) && (*file)->owner)
				environment_install_file(environment, *file);
			else if (!index_find(&finder->claimed_files, file, sizeof(void *), NULL))
				add_file(environment, *file);
		}
		part->files.count = 0;
		add_part(environment, part);
	}
}

/* Of two packages of one name, Python imports that of the earlier folder. */
static void hide_later_packages(struct environment *environment)
{
	SCOPED(index_deinit) struct index names = { 0 };
	SCOPED(index_deinit) struct index hidden = { 0 };
	SCOPED(vec_deinit) VEC(const struct package *) firsts = { 0 };
	size_t kept = 0;

	vec_each(item, &environment->packages) {
		const struct package *package = *item,
				     **first =
					     package->format == PACKAGE_WHEEL &&
							     package->is_installed &&
							     package->name ?
						     index_text_item(
							     &names, &firsts,
							     name_normalised(package->name).text) :
						     NULL;
		size_t size = path_folder_size(package->path);

		if (first && *first &&
		    (path_folder_size((*first)->path) != size ||
		     strncmp((*first)->path, package->path, size) != 0)) {
			index_add(&hidden, item, sizeof(void *), NULL);
			continue;
		}
		if (first && !*first)
			*first = package;
		environment->packages.at[kept++] = package;
	}
	environment->packages.count = kept;
	vec_each(item, &environment->files)
		item->is_hidden = index_find(&hidden, &item->file->owner, sizeof(void *), NULL);
}

/* A wheel's tag, "cp312-cp312-manylinux_2_28_x86_64", names its Python unless its ABI is stable. */
static void find_python_by_tags(struct environment *environment)
{
	vec_each(package, &environment->packages) {
		vec_each(claim, &(*package)->claims) {
			const char *at = claim->text;
			unsigned minor;

			if (claim->kind == CLAIM_TAG && skip_prefix(&at, "cp3") &&
			    skip_number(&at, &minor) && starts_with(at, "-cp"))
				environment->platform.python = label_printf("3.%u", minor);
		}
	}
}

static void finish(struct environment *environment)
{
	uint64_t largest = 0;

	environment->facts = FACTS_ALL;
	vec_each(item, &environment->files) {
		const struct file *file = item->file;

		environment->facts &= file->links.facts;
		if (!file->linked || file->size < largest)
			continue;
		largest = file->size;
		environment->platform.machine = file->machine;
		environment->platform.is_windows = file->format == FORMAT_PE;
	}
	if (environment->system && environment->system->stated_platform.machine)
		environment->platform = environment->system->stated_platform;
	if (!environment->platform.python.text[0])
		find_python_by_tags(environment);
	vec_each(package, &environment->packages) {
		environment->has_unread |= (*package)->is_unread;
		if ((*package)->project.oldest_python)
			environment->platform.oldest_python =
				label_of((*package)->project.oldest_python, SIZE_MAX);
	}
	hide_later_packages(environment);
}

void environments_find(struct environments *environments, const struct inventory *inventory,
		       const struct environment_options *options, struct disk *disk)
{
	struct finder finder = { environments, inventory, options };

	*environments = (struct environments){ 0 };
	file_system_init(&environments->files, inventory, disk);
	homes_init(&finder.homes, inventory);
	sort_into_parts(&finder);
	if (options->together)
		join_all(&finder);
	add_pythons(&finder);
	add_the_rest(&finder);
	vec_each(environment, &environments->each)
		finish(*environment);
	vec_each(part, &finder.parts) {
		vec_deinit(&(*part)->files);
		vec_deinit(&(*part)->packages);
		vec_deinit(&(*part)->layout_files);
	}
	vec_each(sites, &finder.sites_of_prefix)
		vec_deinit(sites);
	vec_deinit(&finder.sites_of_prefix);
	vec_deinit(&finder.parts);
	index_deinit(&finder.keys);
	index_deinit(&finder.prefixes);
	index_deinit(&finder.claimed_files);
	homes_deinit(&finder.homes);
	arena_deinit(&finder.arena);
}

void environments_deinit(struct environments *environments)
{
	vec_each(environment, &environments->each)
		environment_free(*environment);
	vec_each(system, &environments->systems_of_images)
		system_free(*system);
	vec_deinit(&environments->each);
	vec_deinit(&environments->systems_of_images);
	file_system_deinit(&environments->files);
}

struct environment *environment_copy(const struct environment *environment)
{
	struct environment *copy = memory_zeroed(1, sizeof(*copy));

	*copy = *environment;
	copy->arena = (struct arena){ 0 };
	vec_unshare(&copy->sites);
	vec_unshare(&copy->files);
	vec_unshare(&copy->packages);
	vec_unshare(&copy->removed);
	vec_unshare(&copy->named_libraries);
	return copy;
}

void environment_free(struct environment *environment)
{
	if (!environment)
		return;
	vec_deinit(&environment->sites);
	vec_deinit(&environment->files);
	vec_deinit(&environment->packages);
	vec_deinit(&environment->removed);
	vec_deinit(&environment->named_libraries);
	arena_deinit(&environment->arena);
	free(environment);
}

const struct package *environment_package(const struct environment *environment, const char *name)
{
	vec_each(package, &environment->packages)
		if (names_are_alike((*package)->name, name) && !package_is_only_a_shadow(*package))
			return *package;
	return NULL;
}

bool environment_requires(const struct environment *environment, const struct package *package)
{
	vec_each(other, &environment->packages)
		if (package_requires(*other, package->name, &environment->platform))
			return true;
	return false;
}
