#include "loader/process.h"

#include "loader/symbols.h"

static bool find_in(const struct process *process, const void *key, size_t size,
		    const struct loaded_file **ret)
{
	size_t number;

	for (size_t i = 0; i <= process->earlier.count; i++) {
		const struct process *holder =
			i < process->earlier.count ? process->earlier.at[i] : process;

		if (index_find(&holder->names, key, size, &number)) {
			*ret = holder->by_name.at[number];
			return true;
		}
	}
	return false;
}

/* A package may hold builds for several processors, of which no process has two. */
static char *name_key(const char *name, const struct file *user)
{
	AUTO(free) char *key = library_key(name, user);

	return memory_printf("%s/%s", user->machine ? user->machine : "", key);
}

static bool find_name(const struct process *process, const char *name, const struct file *user,
		      const struct loaded_file **ret)
{
	AUTO(free) char *key = name_key(name, user);

	return find_in(process, key, strlen(key), ret);
}

const struct loaded_file *process_find(const struct process *process, const char *name,
				       const struct file *user)
{
	const struct loaded_file *found = NULL;

	find_name(process, name, user, &found);
	return found;
}

bool process_has(const struct process *process, const struct loaded_file *loaded)
{
	const struct loaded_file *found = NULL;

	return find_in(process, &loaded->file, sizeof(void *), &found) && found == loaded;
}

static void add_name(struct process *process, const char *name, const struct file *user,
		     const struct loaded_file *loaded)
{
	AUTO(free) char *key = name_key(name, user);

	if (index_add_text(&process->names, key, NULL))
		*vec_push(&process->by_name) = loaded;
}

/* A library in a plain folder is loaded by a program that we do not see, which may bring its needs.
 * One that is named is asked about as it is. */
static enum system_kind system_for(const struct opener *opener, const struct file *root)
{
	const struct environment *environment = opener->graph->environment;
	bool is_python = environment->kind == ENVIRONMENT_PYTHON && !environment->is_partial;
	bool is_program = root->links.is_program && environment->kind != ENVIRONMENT_PACKAGE;
	bool is_named = root->place.reach == REACH_NAMED &&
			environment->kind == ENVIRONMENT_FOLDER && !root->links.is_python_module;

	/* Nothing can run in an image without a C library, so its files are meant to be copied into
	 * another. */
	if (environment->space.rootfs && !opener->searcher->has_c_library)
		return SYSTEM_UNKNOWN;
	if ((root->format == FORMAT_PE && environment->system->kind == SYSTEM_ROOT) ||
	    (!is_python && !is_program && !is_named && !environment->system->is_stated) ||
	    (!is_python && !is_program && !opener->has_torch && file_needs_torch(root)))
		return SYSTEM_UNKNOWN;
	return environment->system->kind;
}

static struct loaded_file *add_loaded(const struct opener *opener, struct found found,
				      const struct loaded_file *loader)
{
	struct link_graph *graph = opener->graph;
	struct loaded_file *loaded = *vec_push(&graph->loaded) =
		arena_zeroed(&graph->arena, 1, sizeof(*loaded));
	const struct file *file = found.file;

	*loaded = (struct loaded_file){ file,
					found.folder,
					found.by,
					loader,
					loader ? loader->root : loaded,
					opener->importer,
					loader ? loader->system : system_for(opener, file) };
	*index_item(&opener->process->names, &opener->process->by_name, &file, sizeof(void *)) =
		loaded;
	if (file->links.soname || file->format == FORMAT_PE)
		add_name(opener->process,
			 file->links.soname ? file->links.soname : base_name(file->path), file,
			 loaded);
	return loaded;
}

static bool is_drivers(const char *name)
{
	const struct nvidia_library *library = library_name_parse(name).library;

	return library && library->role == ROLE_DRIVER;
}

/* A system whose own C library is not in sight was not given whole, so nothing shows that it lacks
 * these. */
static bool is_granted(const struct opener *opener, struct loaded_file *from, const char *need)
{
	if (is_drivers(need) || starts_with(need, "libpython"))
		return true;
	if (from->file->format == FORMAT_PE)
		return !library_name_parse(need).library && !library_is_torch(need);
	return library_is_on_every_machine(need) &&
	       (from->system != SYSTEM_ROOT ||
		!search_for(opener->searcher, from, "libc.so.6").file);
}

static struct link resolve(const struct opener *opener, struct loaded_file *from, const char *need)
{
	struct link link = { need, from };
	bool is_named = false, is_opened = false;

	if (find_name(opener->process, need, from->file, &link.supplier)) {
		link.was_loaded = link.supplier;
		link.is_granted = !link.supplier;
		return link;
	}

	struct found found = search_for(opener->searcher, from, need);
	const struct environment_file *copy =
		is_drivers(need) ? NULL :
				   opener->code.find_copy(opener->code.context, from, need,
							  &is_named, &is_opened);
	link.tried = found.tried;
	if (!found.file && copy && is_opened)
		found = (struct found){ copy->file,
					searcher_folder_of(opener->searcher, copy->path),
					FOUND_BY_PACKAGE };
	if (!found.file && opener->code.looks_in_toolkit && library_name_parse(need).library &&
	    !is_drivers(need))
		found = search_toolkit(opener->searcher, from->file, need);
	if (!found.file) {
		link.is_granted = is_granted(opener, from, need);
		link.out_of_reach = copy && !link.is_granted ? copy->file : NULL;
		if (link.is_granted)
			add_name(opener->process, need, from->file, NULL);
		return link;
	}
	if (!find_in(opener->process, &found.file, sizeof(void *), &link.supplier)) {
		/* What a package opens by its path inherits no search path. */
		struct loaded_file *supplier = add_loaded(opener, found, from);

		if (found.by == FOUND_BY_PACKAGE)
			supplier->loader = NULL;
		if (copy && copy->file != found.file) {
			supplier->rival = copy->file;
			supplier->rival_is_named = is_named;
		}
		link.supplier = supplier;
	}
	add_name(opener->process, need, from->file, link.supplier);
	return link;
}

/* Resolves the needs of all that was loaded from number @first on, breadth first, and then binds
 * it. */
static void load_the_rest(const struct opener *opener, size_t first)
{
	struct link_graph *graph = opener->graph;
	SCOPED(vec_deinit) loaded_list scope = { 0 };

	if (first == graph->loaded.count)
		return;
	for (size_t i = first; i < graph->loaded.count; i++) {
		struct loaded_file *loaded = graph->loaded.at[i];

		if (is_drivers(base_name(loaded->file->path)))
			continue;
		vec_each(need, &loaded->file->links.needs) {
			struct link link = resolve(opener, loaded, *need);

			*vec_push(&loaded->links) = link;
		}
	}
	link_graph_reach(graph, graph->loaded.at[first], false, &scope);

	/* An extension may count on all of torch, whichever of its files it names. */
	const struct loaded_file *torch =
		process_find(opener->process, "libtorch_python.so", graph->loaded.at[first]->file);
	if (torch && torch->visit != graph->visits &&
	    file_needs_torch(graph->loaded.at[first]->file))
		link_graph_reach(graph, torch, false, &scope);
	for (size_t i = first; i < graph->loaded.count; i++)
		symbols_bind(graph->loaded.at[i], &scope);
}

const struct loaded_file *process_open(const struct opener *opener,
				       const struct environment_file *file, enum found_by found_by)
{
	size_t first = opener->graph->loaded.count;
	const struct loaded_file *loaded = NULL;

	if (find_in(opener->process, &file->file, sizeof(void *), &loaded))
		return loaded;
	loaded = add_loaded(opener,
			    (struct found){ file->file,
					    searcher_folder_of(opener->searcher, file->path),
					    found_by },
			    NULL);
	load_the_rest(opener, first);
	return loaded;
}

void process_preload(const struct opener *opener, const struct file *like)
{
	const struct environment *environment = opener->graph->environment;
	const struct file program = { .format = like->format, .machine = like->machine };
	struct loaded_file from = { &program, "" };
	size_t first = opener->graph->loaded.count;

	from.root = &from;
	for (size_t i = 0; like->format == FORMAT_ELF && i < environment->system->preloads.count;
	     i++) {
		struct found found = search_preload(opener->searcher, &from,
						    environment->system->preloads.at[i]);
		const struct loaded_file *loaded;

		if (found.file && !find_in(opener->process, &found.file, sizeof(void *), &loaded))
			add_loaded(opener,
				   (struct found){ found.file, found.folder, FOUND_IN_PRELOADS },
				   NULL);
	}
	/* Python has these, though a module that was linked carelessly does not ask for them. */
	for (const char *const *name = (const char *const[]){ "libc.so.6", "libm.so.6", NULL };
	     *name && environment->kind == ENVIRONMENT_PYTHON && like->format == FORMAT_ELF;
	     name++) {
		struct found found = search_for(opener->searcher, &from, *name);
		const struct loaded_file *loaded;

		if (found.file && !find_in(opener->process, &found.file, sizeof(void *), &loaded))
			add_loaded(opener, found, NULL);
	}
	vec_deinit(&from.search_path);
	load_the_rest(opener, first);
}

void process_open_later(const struct opener *opener, struct loaded_file *caller,
			const name_list *names)
{
	size_t first = opener->graph->loaded.count;
	struct link best = { 0 };

	vec_each(name, names) {
		struct link link = resolve(opener, caller, *name);

		if (!best.need || link.supplier || (link.out_of_reach && !best.out_of_reach))
			best = link;
		if (best.supplier)
			break;
	}
	best.is_opened_later = true;
	*vec_push(&caller->links) = best;
	load_the_rest(opener, first);
}

void process_deinit(struct process *process)
{
	index_deinit(&process->names);
	vec_deinit(&process->by_name);
	vec_deinit(&process->earlier);
}
