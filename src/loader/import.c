#include "loader/import.h"

#include "base/path.h"
#include "loader/opened.h"
#include "loader/process.h"
#include "loader/symbols.h"
#include "loader/torch.h"
#include "model/requirement.h"
#include "model/supplier.h"

#define TOOLKIT_COMPAT_FOLDER "/usr/local/cuda/compat"

typedef VEC(const struct environment_file *) file_list;

/* A package, or all the files that none owns. */
struct unit {
	const struct package *package;
	file_list files; /* that are judged, or that lead to one that is */
	VEC(struct unit *) requires; /* directly */
	VEC(struct unit *)
	imports; /* all that it requires, in the order in which they are imported */
	struct process process;
	struct index
		loaded_by_siblings; /* files, once a first try has shown that the order matters */
	VEC(const struct file *) siblings; /* for each of those, the file whose opening loads it */
	const struct environment_file *global_deps; /* of torch */
	bool knows_requirements, opens_libraries;
	const struct unit *seen_from;
};

struct importer {
	struct link_graph *graph;
	const struct environment *environment;
	struct searcher searcher;
	struct index names; /* of the environment's libraries; and the same after their owner's
			       address */
	VEC(file_list) copies;
	struct index needed; /* names that a file of some unit needs */
	struct index unit_keys; /* a package's address, or its name */
	VEC(struct unit *) unit_of_key;
	VEC(struct unit *) units;
	struct unit *torch, *current;
	struct arena arena;
};

static bool can_supply(const struct environment_file *item)
{
	return (item->file->linked || item->file->problems.count) && !item->is_hidden &&
	       !item->file->links.is_stub;
}

/* The names by which a file can be asked for. The caller releases the list. */
static name_list names_of(const struct environment_file *item)
{
	name_list names = { 0 };

	*vec_push(&names) = base_name(item->path);
	if (item->file->links.soname && !same_text(item->file->links.soname, names.at[0]))
		*vec_push(&names) = item->file->links.soname;
	vec_each(alias, &item->aliases)
		*vec_push(&names) = base_name(*alias);
	return names;
}

static char *key_with_owner(const char *key, const struct package *owner)
{
	return memory_printf("%p/%s", (const void *)owner, key);
}

static void index_copies(struct importer *importer)
{
	vec_each(item, &importer->environment->files) {
		SCOPED(vec_deinit) name_list names =
			can_supply(item) ? names_of(item) : (name_list){ 0 };

		vec_each(name, &names) {
			AUTO(free) char *key = library_key(*name, item->file);
			AUTO(free) char *own_key = key_with_owner(key, item->file->owner);
			file_list *copies =
				index_text_item(&importer->names, &importer->copies, key);

			*vec_push(copies) = item;
			copies = index_text_item(&importer->names, &importer->copies, own_key);
			*vec_push(copies) = item;
		}
	}
}

/* Another package's private copy, such as Triton's of CUPTI, is in no folder that torch looks in.
 */
static bool is_in_nvidias_wheel(const struct environment_file *item)
{
	const struct package *owner = item->file->owner;

	return (!owner || supplier_is_nvidias(owner->name)) &&
	       (path_has_folder(item->path, "nvidia") || path_has_folder(item->path, "cusparselt"));
}

/* The wheel that is named for a library comes before another package's private copy. */
static const struct environment_file *copy_under(const struct importer *importer, const char *key,
						 const struct file *user)
{
	const struct environment_file *first = NULL;
	size_t number;

	if (!index_find_text(&importer->names, key, &number))
		return NULL;
	vec_each(copy, &importer->copies.at[number]) {
		if (!library_suits((*copy)->file, user))
			continue;
		if (is_in_nvidias_wheel(*copy))
			return *copy;
		first = first ? first : *copy;
	}
	return first;
}

static struct unit *unit_of(struct importer *importer, const struct package *package)
{
	struct unit **unit =
		index_item(&importer->unit_keys, &importer->unit_of_key, &package, sizeof(void *));

	if (!*unit) {
		*unit = *vec_push(&importer->units) =
			arena_zeroed(&importer->arena, 1, sizeof(**unit));
		(*unit)->package = package;
	}
	return *unit;
}

static bool is_always_loaded(const struct environment_file *item)
{
	return package_certainty_of(item->file->owner, item->path) == CERTAINTY_ALWAYS;
}

/* A file that needs a judged one lends it its RPATH, so it is loaded too. */
static bool *find_relevant(const struct environment *environment, bool follows_all)
{
	bool *is_relevant = memory_zeroed(environment->files.count + 1, sizeof(bool));
	SCOPED(vec_deinit) VEC(VEC(size_t)) users = { 0 };
	SCOPED(vec_deinit) VEC(size_t) queue = { 0 };
	SCOPED(index_deinit) struct index needs = { 0 };
	size_t number;

	for (size_t i = 0; i < environment->files.count; i++) {
		const struct environment_file *item = &environment->files.at[i];

		/* What --deps or --pid brought, the real loader has found already. */
		if (!can_supply(item) || item->file->problems.count ||
		    item->file->place.reach == REACH_LOADED)
			continue;
		is_relevant[i] = follows_all || file_is_judged(item->file) ||
				 is_always_loaded(item) || item->file->place.reach == REACH_NAMED;
		if (is_relevant[i])
			*vec_push(&queue) = i;
		for (size_t j = 0; !is_relevant[i] && j < item->file->links.needs.count; j++) {
			AUTO(free) char *key =
				library_key(item->file->links.needs.at[j], item->file);
			__auto_type of_need = index_text_item(&needs, &users, key);

			*vec_push(of_need) = i;
		}
	}
	for (size_t next = 0; next < queue.count; next++) {
		const struct environment_file *item = &environment->files.at[queue.at[next]];
		SCOPED(vec_deinit) name_list names = names_of(item);

		vec_each(name, &names) {
			AUTO(free) char *key = library_key(*name, item->file);

			if (!users.at || !index_find_text(&needs, key, &number))
				continue;
			vec_each(user, &users.at[number]) {
				if (!is_relevant[*user])
					*vec_push(&queue) = *user;
				is_relevant[*user] = true;
			}
			vec_deinit(&users.at[number]);
		}
	}
	vec_each(of_need, &users)
		vec_deinit(of_need);
	return is_relevant;
}

static void add_to_unit(struct importer *importer, const struct environment_file *item)
{
	struct unit *unit = unit_of(importer, item->file->owner);
	const char *name = base_name(item->path);

	*vec_push(&unit->files) = item;
	vec_each(need, &item->file->links.needs) {
		AUTO(free) char *key = library_key(*need, item->file);

		index_add_text(&importer->needed, key, NULL);
	}
	if (same_text(name, TORCH_GLOBAL_DEPS) && strstr(item->path, "torch/lib/"))
		unit->global_deps = item;
	if (library_is_torch(name) && (!importer->torch || unit->global_deps))
		importer->torch = unit;
}

static void find_units(struct importer *importer, bool follows_all)
{
	const struct environment *environment = importer->environment;
	AUTO(free) bool *is_relevant = find_relevant(environment, follows_all);

	for (size_t i = 0; i < environment->files.count; i++) {
		const struct file *file = environment->files.at[i].file;

		if (is_relevant[i])
			add_to_unit(importer, &environment->files.at[i]);
		if (file->owner && file->links.imports_dlopen)
			unit_of(importer, file->owner)->opens_libraries = true;
	}
	vec_each(package, &environment->packages) {
		AUTO(free) char *key =
			memory_printf("package %s", name_normalised((*package)->name).text);

		if (!package_is_only_a_shadow(*package)) {
			struct unit *unit = unit_of(importer, *package);

			*index_text_item(&importer->unit_keys, &importer->unit_of_key, key) = unit;
		}
	}
}

/* Whatever links libtorch is imported after torch, whether or not its metadata says so. */
static void find_requirements(struct importer *importer, struct unit *unit)
{
	bool needs_torch = false;
	size_t number;

	if (unit->knows_requirements)
		return;
	unit->knows_requirements = true;
	if (importer->environment->imported_first && unit->files.count &&
	    !supplier_is_nvidias(unit->package ? unit->package->name : NULL) &&
	    !package_requires(importer->environment->imported_first,
			      unit->package ? unit->package->name : "",
			      &importer->environment->platform))
		*vec_push(&unit->requires) =
			unit_of(importer, importer->environment->imported_first);
	vec_each(item, &unit->files)
		needs_torch |= file_needs_torch((*item)->file);
	if (needs_torch && importer->torch)
		*vec_push(&unit->requires) = importer->torch;
	for (size_t i = 0; unit->package && i < unit->package->claims.count; i++) {
		const struct claim *claim = &unit->package->claims.at[i];
		struct requirement requirement = *claim->requirement;
		AUTO(free) char *key = memory_printf("package %s", requirement.name.text);

		if (claim->kind == CLAIM_REQUIRES &&
		    index_find_text(&importer->unit_keys, key, &number) &&
		    requirement_holds(&requirement, &importer->environment->platform))
			*vec_push(&unit->requires) = importer->unit_of_key.at[number];
	}
}

/* Depth first, and each package after those that it requires. */
static void list_imports(struct importer *importer, struct unit *unit)
{
	SCOPED(vec_deinit) VEC(struct step {
		struct unit *unit;
		size_t next;
	}) steps = { 0 };

	unit->seen_from = unit;
	*vec_push(&steps) = (struct step){ unit };
	while (steps.count) {
		struct step *step = &steps.at[steps.count - 1];
		struct unit *at = step->unit;

		find_requirements(importer, at);
		if (step->next < at->requires.count) {
			struct unit *required = at->requires.at[step->next++];

			if (required->seen_from != unit)
				*vec_push(&steps) = (struct step){ required };
			required->seen_from = unit;
			continue;
		}
		if (at != unit && (at->files.count || at->package->named_libraries.count))
			*vec_push(&unit->imports) = at;
		steps.count--;
	}
}

static bool has_word(const name_list *words, const char *word)
{
	vec_each(named, words)
		if (ends_with(*named, "*") ? !strncmp(*named, word, strlen(*named) - 1) :
					     !strcmp(*named, word))
			return true;
	return false;
}

static bool source_names(const struct importer *importer, const struct unit *unit, const char *name)
{
	struct label word = library_word(name);

	/* What torch does with NVIDIA's libraries is known, and is not left to this. */
	if (unit->global_deps && library_name_parse(name).library)
		return false;
	if ((!unit->package || unit->package->source_folder) &&
	    has_word(&importer->environment->named_libraries, word.text))
		return true;
	return unit->package && has_word(&unit->package->named_libraries, word.text);
}

/* What the very same dlopen() loads further on comes too late. */
static bool is_loaded_by_sibling(const struct unit *unit, const struct file *library,
				 const struct loaded_file *from)
{
	size_t number;

	return index_find(&unit->loaded_by_siblings, &library, sizeof(void *), &number) &&
	       unit->siblings.at[number] != from->root->file;
}

static const struct environment_file *find_copy(void *context, const struct loaded_file *from,
						const char *need, bool *ret_is_named,
						bool *ret_is_opened)
{
	const struct importer *importer = context;
	const struct unit *unit = importer->current;
	const struct file *user = from->file;
	AUTO(free) char *key = library_key(need, user);
	AUTO(free) char *own_key = key_with_owner(key, unit->package);
	const struct environment_file *own = copy_under(importer, own_key, user),
				      *copy = own ? own : copy_under(importer, key, user);

	if (!copy || from->root->file->links.is_program)
		return copy;
	*ret_is_named = source_names(importer, unit, need);
	vec_each(required, &unit->imports)
		*ret_is_named |= source_names(importer, *required, need);
	/* A package's own library is opened by its compiled code, and on Windows from a folder that
	 * it adds. */
	*ret_is_opened = *ret_is_named || !(user->links.facts & FACTS_LOADER) ||
			 (own && (unit->opens_libraries || user->format == FORMAT_PE)) ||
			 is_loaded_by_sibling(unit, copy->file, from);
	/* What has been opened stands for a later need only by its SONAME. */
	if (user->format == FORMAT_ELF && copy->file->linked &&
	    !same_text(copy->file->links.soname, need) && user->links.facts & FACTS_LOADER &&
	    name_index(user->links.needs.at, user->links.needs.count, need) >= 0)
		*ret_is_opened = false;
	return copy;
}

static bool torch_needs(const struct importer *importer, const char *name)
{
	vec_each(item, &importer->torch->files)
		if (name_index((*item)->file->links.needs.at, (*item)->file->links.needs.count,
			       name) >= 0)
			return true;
	return false;
}

/* torch looks in NVIDIA's wheels: nvidia/cublas/lib, nvidia/cu13/lib or cusparselt/lib. Of two
 * majors, it ends up with its own. */
static const struct environment_file *find_in_wheels(const struct importer *importer,
						     const char *stem)
{
	const struct environment_file *found = NULL;

	vec_each(item, &importer->environment->files) {
		const char *name = base_name(item->path);

		if (can_supply(item) && skip_prefix(&name, "lib") && skip_prefix(&name, stem) &&
		    starts_with(name, ".so.") && is_in_nvidias_wheel(item) &&
		    (!found || torch_needs(importer, base_name(item->path))))
			found = item;
	}
	return found;
}

static void preload(const struct importer *importer, const struct opener *opener,
		    const struct torch_preloads *preloads)
{
	for (const char *const *stem = preloads->stems; *stem; stem++) {
		const struct environment_file *library = find_in_wheels(importer, *stem);

		if (library)
			process_open(opener, library, FOUND_BY_PACKAGE);
		else if (preloads->stops_at_missing)
			return;
	}
}

static void forget_loads(struct link_graph *graph, size_t first, struct process *process)
{
	while (graph->loaded.count > first) {
		struct loaded_file *loaded = graph->loaded.at[--graph->loaded.count];

		vec_deinit(&loaded->links);
		vec_deinit(&loaded->unresolved);
		vec_deinit(&loaded->search_path);
	}
	index_deinit(&process->names);
	process->by_name.count = 0;
}

static void start_torch(struct importer *importer, const struct opener *opener)
{
	const struct torch_preloads *preloads = torch_preloads_of(importer->current->package);
	const struct environment_file *runtime = find_in_wheels(importer, "cudart");
	struct link_graph *graph = importer->graph;
	size_t first = graph->loaded.count;
	bool misses_library = false, has_runtime_of_wheel = false;

	process_open(opener, importer->current->global_deps, FOUND_AS_GIVEN);
	for (size_t i = first; i < graph->loaded.count; i++) {
		has_runtime_of_wheel |= runtime && graph->loaded.at[i]->file == runtime->file;
		vec_each(link, &graph->loaded.at[i]->links)
			misses_library |=
				link->out_of_reach && library_name_parse(link->need).library;
	}
	if (misses_library) {
		forget_loads(graph, first, opener->process);
		preload(importer, opener, torch_preloads_after_failure());
		process_open(opener, importer->current->global_deps, FOUND_AS_GIVEN);
	} else if (has_runtime_of_wheel || !preloads->needs_runtime_of_wheel) {
		preload(importer, opener, preloads);
	}
}

static bool is_needed(const struct importer *importer, const struct environment_file *item)
{
	SCOPED(vec_deinit) name_list names = names_of(item);

	vec_each(name, &names) {
		AUTO(free) char *key = library_key(*name, item->file);

		if (index_find_text(&importer->needed, key, NULL))
			return true;
	}
	return false;
}

/* Whether importing the package loads the file. On Windows, torch opens every DLL that it has. */
static bool is_imported(const struct importer *importer, const struct unit *unit,
			const struct environment_file *item)
{
	const char *name = base_name(item->path);

	if (unit->global_deps)
		return starts_with(name, "_C.") &&
		       (strstr(item->path, "/torch/_C.") || strstr(item->path, "!torch/_C."));
	if (unit == importer->torch)
		return true;
	return !item->file->links.is_program &&
	       (item->file->links.is_python_module || is_always_loaded(item) ||
		ends_with(name, ".pyd") || source_names(importer, unit, name));
}

static bool uses_pathfinder(const struct importer *importer)
{
	const struct package *package = importer->current->package;

	return package &&
	       package_requires(package, "cuda-pathfinder", &importer->environment->platform);
}

static struct opener opener_for(struct importer *importer, struct process *process)
{
	return (struct opener){ importer->graph,
				&importer->searcher,
				process,
				importer->current->package,
				{ find_copy, importer,
				  importer->environment->system->cuda_path &&
					  uses_pathfinder(importer) },
				importer->torch };
}

static void open_the_later_ones(const struct opener *opener, size_t first)
{
	for (size_t i = first; i < opener->graph->loaded.count; i++)
		opened_resolve(opener, opener->graph->loaded.at[i]);
}

/* A file that the package may open at some time, after its import; or a program, which starts
 * afresh. */
static void open_apart(struct importer *importer, const struct environment_file *item)
{
	SCOPED(process_deinit) struct process process = { 0 };
	const struct process *own = &importer->current->process;
	struct opener opener = opener_for(importer, &process);
	size_t first = importer->graph->loaded.count;

	for (size_t i = 0; !item->file->links.is_program && i <= own->earlier.count; i++)
		*vec_push(&process.earlier) = i < own->earlier.count ? own->earlier.at[i] : own;
	process_preload(&opener, item->file);
	process_open(&opener, item, FOUND_AS_GIVEN);
	open_the_later_ones(&opener, first);
}

/* A file that another needs is loaded through that one if it can be, and gets its RPATH. */
static void load_unit(struct importer *importer, struct unit *unit)
{
	struct opener opener = opener_for(importer, &unit->process);
	size_t first = importer->graph->loaded.count;

	process_preload(&opener, unit->files.at[0]->file);
	if (unit->global_deps)
		start_torch(importer, &opener);
	for (int needed = 0; needed <= 1; needed++)
		vec_each(item, &unit->files)
			if (is_needed(importer, *item) == needed &&
			    is_imported(importer, unit, *item))
				process_open(&opener, *item, FOUND_AS_GIVEN);
	open_the_later_ones(&opener, first);
	vec_each(item, &unit->files)
		if (!is_needed(importer, *item) && !is_imported(importer, unit, *item))
			open_apart(importer, *item);
}

/* Whether some file of the package misses a library that its import loads, perhaps first. */
static bool order_matters(const struct link_graph *graph, size_t first, struct unit *unit)
{
	for (size_t i = first; i < graph->loaded.count; i++) {
		const struct loaded_file *loaded = graph->loaded.at[i];

		if (process_has(&unit->process, loaded) &&
		    index_add(&unit->loaded_by_siblings, &loaded->file, sizeof(void *), NULL))
			*vec_push(&unit->siblings) = loaded->root->file;
	}
	for (size_t i = first; i < graph->loaded.count; i++)
		vec_each(link, &graph->loaded.at[i]->links)
			if (link->out_of_reach &&
			    is_loaded_by_sibling(unit, link->out_of_reach, link->from))
				return true;
	return false;
}

/* A file's own package's load of it stands for it. */
static void note_loads(struct link_graph *graph, size_t first)
{
	for (size_t i = first; i < graph->loaded.count; i++) {
		const struct loaded_file *loaded = graph->loaded.at[i];
		const struct loaded_file **primary =
			index_item(&graph->files, &graph->primary, &loaded->file, sizeof(void *));

		if (!*primary || ((*primary)->importer != loaded->file->owner &&
				  loaded->importer == loaded->file->owner))
			*primary = loaded;
	}
}

static void import_unit(struct importer *importer, struct unit *unit)
{
	size_t first = importer->graph->loaded.count;

	importer->current = unit;
	vec_each(required, &unit->imports)
		if ((*required)->process.by_name.count)
			*vec_push(&unit->process.earlier) = &(*required)->process;
	load_unit(importer, unit);
	if (!unit->global_deps && order_matters(importer->graph, first, unit)) {
		forget_loads(importer->graph, first, &unit->process);
		load_unit(importer, unit);
	}
	note_loads(importer->graph, first);
}

/* A judged file that others name, but that none of them loads, is still judged. */
static void open_what_is_left(struct importer *importer, struct unit *unit)
{
	importer->current = unit;
	vec_each(item, &unit->files) {
		size_t first = importer->graph->loaded.count;

		if (!link_graph_load_of(importer->graph, (*item)->file))
			open_apart(importer, *item);
		note_loads(importer->graph, first);
	}
}

static void find_other_loaders(struct importer *importer)
{
	SCOPED(index_deinit) struct index files = { 0 };
	SCOPED(vec_deinit) VEC(const struct package *) loaders = { 0 };
	size_t number;

	vec_each(unit, &importer->units)
		vec_each(loaded, &(*unit)->process.by_name)
			if (*loaded && (*unit)->package &&
			    index_add(&files, &(*loaded)->file, sizeof(void *), NULL))
				*vec_push(&loaders) = (*unit)->package;
	vec_each(loaded, &importer->graph->loaded)
		vec_each(link, &(*loaded)->links)
			if (link->out_of_reach && loaders.at &&
			    index_find(&files, &link->out_of_reach, sizeof(void *), &number) &&
			    loaders.at[number] != (*loaded)->importer &&
			    !(*loaded)->root->file->links.is_program)
				link->loaded_by = loaders.at[number];
}

/* A path that leaves the folder that was given says nothing of what is there. */
static void find_gone_files(struct importer *importer)
{
	const struct environment *environment = importer->environment;

	vec_each(item, &environment->packages) {
		const struct package *package = *item;

		for (size_t i = 0; !package_is_only_a_shadow(package) &&
				   environment->facts & FACTS_LOADER && i < package->files.count;
		     i++) {
			const char *path = package->files.at[i].path;

			if (!strstr(path, "!../") &&
			    !searcher_file_at(&importer->searcher,
					      searcher_folder_of(&importer->searcher, path),
					      base_name(path)) &&
			    !file_system_find(importer->searcher.files, environment->space,
					      searcher_folder_of(&importer->searcher, path),
					      base_name(path), LOOK_AMONG_KNOWN))
				*vec_push(&importer->graph->gone) =
					(struct gone_file){ package, path };
		}
	}
}

/* "apptainer --nv" puts the host's driver before all else. */
static void find_libcuda(struct importer *importer)
{
	const struct environment *environment = importer->environment;
	struct file_system *files = importer->searcher.files;
	const struct file *first = search_for_driver(&importer->searcher).file;

	if (environment->space.rootfs && environment->space.rootfs->is_apptainers)
		return;
	/* Outside an image, the driver of a target is the one that its LD_LIBRARY_PATH leads to. */
	if (environment->space.rootfs || (first && first->links.is_stub))
		importer->graph->libcuda = first;
	if (environment->space.rootfs && !library_path_has_hosts_driver(&importer->searcher))
		importer->graph->spare_libcuda = file_system_find(
			files, environment->space,
			file_system_absolute(files, environment->space, TOOLKIT_COMPAT_FOLDER),
			"libcuda.so.1", LOOK_IN_LOADERS_CACHE);
}

static int compare_units(const void *a, const void *b)
{
	const struct unit *x = *(const struct unit *const *)a, *y = *(const struct unit *const *)b;

	if (x->imports.count != y->imports.count)
		return COMPARE(x->imports.count, y->imports.count);
	return text_compare(x->package ? x->package->path : NULL,
			    y->package ? y->package->path : NULL);
}

static void importer_deinit(struct importer *importer)
{
	vec_each(item, &importer->units) {
		struct unit *unit = *item;

		vec_deinit(&unit->files);
		vec_deinit(&unit->requires);
		vec_deinit(&unit->imports);
		process_deinit(&unit->process);
		index_deinit(&unit->loaded_by_siblings);
		vec_deinit(&unit->siblings);
	}
	vec_each(copies, &importer->copies)
		vec_deinit(copies);
	vec_deinit(&importer->copies);
	vec_deinit(&importer->units);
	vec_deinit(&importer->unit_of_key);
	index_deinit(&importer->names);
	index_deinit(&importer->needed);
	index_deinit(&importer->unit_keys);
	searcher_deinit(&importer->searcher);
	arena_deinit(&importer->arena);
}

void link_graph_init(struct link_graph *graph, const struct environment *environment,
		     struct file_system *files, bool follows_all)
{
	SCOPED(importer_deinit) struct importer importer = { graph, environment };

	*graph = (struct link_graph){ environment };
	if (environment->kind == ENVIRONMENT_CACHE)
		return;
	searcher_init(&importer.searcher, environment, files);
	index_copies(&importer);
	find_units(&importer, follows_all);
	vec_each(unit, &importer.units)
		if ((*unit)->files.count)
			list_imports(&importer, *unit);
	/* A package imports more than any that it requires. */
	vec_sort(&importer.units, compare_units);
	vec_each(unit, &importer.units)
		if ((*unit)->files.count)
			import_unit(&importer, *unit);
	vec_each(unit, &importer.units)
		open_what_is_left(&importer, *unit);
	symbols_bind_plain(graph);
	find_other_loaders(&importer);
	find_gone_files(&importer);
	find_libcuda(&importer);
}
