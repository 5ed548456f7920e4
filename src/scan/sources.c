/* What a package's Python source says becomes a fact of the package. Only where that can matter is
 * all of it read. */
#include "base/path.h"
#include "base/source.h"
#include "base/workers.h"
#include "input/content.h"
#include "input/installed.h"
#include "input/layout.h"
#include "model/requirement.h"
#include "model/supplier.h"
#include "scan/assemble.h"
#include "scan/imports.h"

/* transformers has a few CUDA sources for rare models; FlashInfer is made of them. */
#define MODULES_PER_CUDA_SOURCE 10
/* A package whose job is to open libraries is smaller than this. */
#define MOST_MODULES_OF_OPENER 500

struct holding {
	struct package *package;
	const struct package *record; /* that lists its files, if it is installed */
	VEC(struct layout_file *) sources;
	name_list binaries;
	bool uses_cuda, is_torch, is_required;
};

struct holdings {
	struct index owners;
	VEC(struct holding) each;
	VEC(struct layout_file *) read; /* from the disk, just now */
	struct arena arena;
};

static struct holding *holding_of(struct holdings *holdings, const struct package *package)
{
	struct holding *holding =
		index_item(&holdings->owners, &holdings->each, &package, sizeof(void *));

	holding->package = (struct package *)package;
	return holding;
}

static size_t count_listed(const struct package *record, const char *ending)
{
	size_t count = 0;

	for (size_t i = 0; record && i < record->files.count; i++)
		count += ends_with(record->files.at[i].path, ending);
	return count;
}

static bool is_made_of_cuda_sources(const struct holding *holding)
{
	size_t of_cuda = count_listed(holding->record, ".cu"),
	       of_python = count_listed(holding->record, ".py");

	return of_cuda && of_cuda * MODULES_PER_CUDA_SOURCE >= of_python;
}

/* MLX's module is in one package, and the library that it links in another. */
static void find_front_ends(const struct inventory *inventory, struct holdings *holdings)
{
	SCOPED(index_deinit) struct index back_ends = { 0 };

	vec_each(file, &inventory->files)
		if ((*file)->containers.count && (*file)->links.soname &&
		    !file_library_name(*file).library)
			index_add_text(&back_ends, (*file)->links.soname, NULL);
	vec_each(file, &inventory->files)
		vec_each(need, &(*file)->links.needs)
			if ((*file)->owner && !(*file)->is_from_report &&
			    (*file)->links.is_python_module &&
			    index_find_text(&back_ends, *need, NULL))
				holding_of(holdings, (*file)->owner)->uses_cuda = true;
}

static void find_holdings(const struct inventory *inventory, const struct listings *listings,
			  struct holdings *ret)
{
	SCOPED(index_deinit) struct index paths = { 0 };

	vec_each(item, &inventory->files) {
		const struct file *file = *item;
		struct holding *holding =
			file->owner && !file->is_from_report ? holding_of(ret, file->owner) : NULL;

		index_add_text(&paths, file->path, NULL);
		vec_each(alias, &file->aliases)
			index_add_text(&paths, *alias, NULL);
		if (!holding)
			continue;
		*vec_push(&holding->binaries) = file->path;
		holding->uses_cuda |= file_is_judged(file) || file->compiler_release ||
				      (file->links.opens_driver && !strstr(file->path, ".libs/")) ||
				      file->problems.count;
		holding->is_torch |= same_text(base_name(file->path), TORCH_GLOBAL_DEPS);
	}
	vec_each(listing, listings) {
		struct holding *holding = holding_of(ret, listing->package);

		holding->record = listing->record;
		/* What is gone may have been anything. */
		vec_each(listed, &listing->package->files) {
			if (index_find_text(&paths, listed->path, NULL))
				continue;
			*vec_push(&holding->binaries) = listed->path;
			holding->uses_cuda = true;
		}
	}
	vec_each(file, &inventory->layout_files)
		if ((*file)->owner && (*file)->kind == LAYOUT_SOURCE)
			*vec_push(&holding_of(ret, (*file)->owner)->sources) = *file;
	vec_each(holding, &ret->each)
		holding->uses_cuda |= is_made_of_cuda_sources(holding);
	find_front_ends(inventory, ret);
}

/* A package may leave it to another, such as cuda-pathfinder, to open its libraries. torch opens
 * its own. */
static void find_required(struct holdings *holdings)
{
	SCOPED(index_deinit) struct index names = { 0 };

	vec_each(holding, &holdings->each)
		vec_each(claim, &holding->package->claims)
			if (holding->uses_cuda && !holding->is_torch &&
			    claim->kind == CLAIM_REQUIRES && !claim->requirement->is_conditional)
				index_add_text(&names,
					       name_normalised(claim->requirement->name.text).text,
					       NULL);
	vec_each(holding, &holdings->each)
		holding->is_required =
			!holding->binaries.count && holding->package->name &&
			count_listed(holding->record, ".py") <= MOST_MODULES_OF_OPENER &&
			index_find_text(&names, name_normalised(holding->package->name).text, NULL);
}

/* Or a package has a library for others, and opens that for them, as rapids-logger does. */
static void find_suppliers(const struct inventory *inventory, struct holdings *holdings)
{
	SCOPED(index_deinit) struct index needs = { 0 };

	vec_each(file, &inventory->files)
		if ((*file)->owner && !(*file)->is_from_report &&
		    holding_of(holdings, (*file)->owner)->uses_cuda)
			vec_each(need, &(*file)->links.needs)
				if (!library_is_on_every_machine(*need))
					index_add_text(&needs, *need, NULL);
	vec_each(file, &inventory->files) {
		if (!(*file)->owner || (*file)->is_from_report || !(*file)->links.soname ||
		    strstr((*file)->path, ".libs/") ||
		    !index_find_text(&needs, (*file)->links.soname, NULL))
			continue;

		struct holding *holding = holding_of(holdings, (*file)->owner);

		holding->is_required |=
			count_listed(holding->record, ".py") <= MOST_MODULES_OF_OPENER;
	}
}

/* How torch starts is in a table, and only its list of other builds is wanted. */
static bool is_worth_reading(const struct holding *holding, const char *path)
{
	return ends_with(path, holding->is_torch ? "torch/cuda/__init__.py" : ".py");
}

static void read_some(struct loop *loop, void *context)
{
	struct holdings *holdings = context;

	for (size_t i; loop_next(loop, &i);) {
		const struct layout_file *wanted = holdings->read.at[i];
		holdings->read.at[i] = layout_read_source(wanted->path);
		holdings->read.at[i]->owner = wanted->owner;
	}
}

static void read_from_disk(struct holdings *holdings, struct workers *workers)
{

	vec_each(holding, &holdings->each) {
		if (!holding->record || !(holding->uses_cuda || holding->is_required) ||
		    (holding->sources.count && holding->sources.at[0]->has_steps))
			continue;
		AUTO(free) char *base = installed_base(holding->record);
		holding->sources.count = 0;
		vec_each(listed, &holding->record->files) {
			AUTO(free) char *path = is_worth_reading(holding, listed->path) ?
							path_join(base, listed->path) :
							NULL;

			if (path)
				*vec_push(&holdings->read) = arena_copy(
					&holdings->arena,
					&(struct layout_file){ arena_string(&holdings->arena, path),
							       .owner = holding->package },
					sizeof(struct layout_file));
		}
	}
	workers_run(workers, holdings->read.count, read_some, holdings);
	vec_each(file, &holdings->read)
		*vec_push(&holding_of(holdings, (*file)->owner)->sources) = *file;
}

static void add_named_libraries(const struct holding *holding)
{
	SCOPED(index_deinit) struct index seen = { 0 };
	struct package *package = holding->package;

	vec_each(source, &holding->sources) {
		vec_each(build, &(*source)->other_builds)
			package_add_claim(package, CLAIM_OTHER_BUILD, *build);
		vec_each(word, &(*source)->values)
			if (index_add_text(&seen, *word, NULL))
				*vec_push(&package->named_libraries) =
					arena_string(&package->arena, *word);
	}
	if (is_made_of_cuda_sources(holding) && index_find_text(&seen, "nvcc", NULL))
		package_add_claim(package, CLAIM_RUNS, "nvcc");
}

/* NULL for a file that does not lie where Python imports from. */
static const char *below_site(const struct package *package, const char *path)
{
	size_t size =
		package->is_installed ? path_folder_size(package->path) : strlen(package->path);

	if (package->format != PACKAGE_WHEEL) {
		const char *site = NULL;

		for (const char *at = path; (at = strstr(at, "-packages/")); at++)
			site = at + strlen("-packages/");
		return site;
	}
	if (strncmp(path, package->path, size) != 0)
		return NULL;
	path += size + (size > 0);
	const char *scheme = strstr(path, ".data/");
	return scheme && (skip_prefix(&scheme, ".data/purelib/") ||
			  skip_prefix(&scheme, ".data/platlib/")) ?
		       scheme :
		       path;
}

static void follow_imports(const struct holding *holding)
{
	struct package_contents contents = { 0 };

	vec_each(path, &holding->binaries) {
		const char *inner = below_site(holding->package, *path);

		if (inner && holding->is_torch && starts_with(inner, "torch/_C."))
			package_add_claim(holding->package, CLAIM_ALWAYS_LOADS, inner);
		if (inner)
			*vec_push(&contents.binaries) = inner;
	}
	vec_each(source, &holding->sources)
		if (below_site(holding->package, (*source)->path))
			*vec_push(&contents.sources) = (struct python_source){
				below_site(holding->package, (*source)->path), *source
			};
	if (holding->is_torch)
		package_add_claim(holding->package, CLAIM_MODULE, "torch");
	else
		imports_follow(&contents, holding->package);
	vec_deinit(&contents.sources);
	vec_deinit(&contents.binaries);
}

/* What no package owns stays, if it says anything by itself. */
static void drop_spent_files(struct inventory *inventory)
{
	size_t kept = 0;

	vec_each(item, &inventory->layout_files) {
		if ((*item)->owner || ((*item)->kind == LAYOUT_SOURCE && !(*item)->values.count))
			layout_file_free(*item);
		else
			inventory->layout_files.at[kept++] = *item;
	}
	inventory->layout_files.count = kept;
}

static void follow_some(struct loop *loop, void *context)
{
	const struct holdings *holdings = context;

	for (size_t i; loop_next(loop, &i);) {
		const struct holding *holding = &holdings->each.at[i];

		add_named_libraries(holding);
		if (holding->uses_cuda && !supplier_is_nvidias(holding->package->name))
			follow_imports(holding);
	}
}

void sources_read(struct inventory *inventory, const struct listings *listings, unsigned jobs)
{
	struct workers workers = WORKERS(workers_allowed(jobs) - 1);
	struct holdings holdings = { 0 };

	find_holdings(inventory, listings, &holdings);
	find_required(&holdings);
	find_suppliers(inventory, &holdings);
	read_from_disk(&holdings, &workers);
	workers_run(holdings.read.count ? &workers : NULL, holdings.each.count, follow_some,
		    &holdings);
	vec_each(holding, &holdings.each) {
		vec_deinit(&holding->sources);
		vec_deinit(&holding->binaries);
	}
	drop_spent_files(inventory);
	vec_each(file, &holdings.read)
		layout_file_free(*file);
	vec_deinit(&holdings.read);
	vec_deinit(&holdings.each);
	index_deinit(&holdings.owners);
	arena_deinit(&holdings.arena);
}
