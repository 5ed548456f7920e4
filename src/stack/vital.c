#include "stack/vital.h"

#include <stdlib.h>

#include "model/supplier.h"
#include "stack/variants.h"

/* A plug-in for CUDA is a smaller part of its package than this. */
#define SMALLEST_SHARE 5

char *module_key(const struct stack_file *file)
{
	AUTO(free) char *variants = variant_key_of(file->file->path);
	struct text text = { 0 };

	text_printf(&text, "%p %p ", (const void *)file->graph,
		    file->file->owner ? (const void *)file->file->owner : file);
	for (const char *at = variants ? variants : file->file->path; *at; at++)
		if (!is_digit(*at))
			text_add(&text, at, 1);
	return text.data;
}

static bool has_stem(const char *path, const char *stem, char next)
{
	const char *found = strstr(path, stem);

	return found && found[strlen(stem)] == next;
}

/* A later release may add to the name, as torchvision's _C became _C_stable. But beside
 * libtorchaudio itself, libtorchaudio_sox is another library. */
static bool is_binary_of_experiment(const struct stack *stack, const struct package *package,
				    const char *path, const char *stem)
{
	if (!has_stem(path, stem, '_'))
		return has_stem(path, stem, '.');
	vec_each(listed, &package->files)
		if (has_stem(listed->path, stem, '.'))
			return false;
	vec_each(file, &stack->files)
		if ((*file)->file->owner == package && has_stem((*file)->file->path, stem, '.'))
			return false;
	return true;
}

enum certainty certainty_of(const struct stack *stack, const struct package *package,
			    const char *path)
{
	enum certainty certainty = package_certainty_of(package, path);

	for (size_t i = 0; package && package->name && certainty != CERTAINTY_ALWAYS &&
			   i < stack->options->experiments.count;
	     i++) {
		const char *experiment = stack->options->experiments.at[i],
			   *stem = strchr(experiment, ' ') + 1;
		if (strstr(path, stem) &&
		    names_are_alike(label_of(experiment, (size_t)(stem - experiment) - 1).text,
				    package->name) &&
		    is_binary_of_experiment(stack, package, path, stem))
			certainty = CERTAINTY_ALWAYS;
	}
	return certainty;
}

bool file_is_weighed(const struct stack_file *file)
{
	return !file->file->place.is_supplier && file->links_are_judged;
}

static bool links_are_judged(const struct stack_file *file)
{
	const struct loaded_file *own = link_graph_load_of(file->graph, file->file);
	SCOPED(vec_deinit) loaded_list reached = { 0 };

	if (own && file->file->place.reach == REACH_NAMED)
		link_graph_reach(file->graph, own, false, &reached);
	vec_each(loaded, &reached)
		if (file_is_judged((*loaded)->file))
			return true;
	return own && file_is_judged(file->file);
}

struct package_facts {
	const struct stack_file *main; /* of its judged files */
	uint64_t code_size, largest_size;
	bool has_kernels;
	bool may_make_sass; /* with NVRTC */
};

typedef VEC(struct package_facts) package_facts_list;

static const struct nvidia_library *first_library_needed(const struct file *file,
							 const char **ret_need)
{
	vec_each(need, &file->links.needs) {
		const struct nvidia_library *library = library_name_parse(*need).library;

		*ret_need = *need;
		if (library && library->role <= ROLE_COMPILER)
			return library;
	}
	vec_each(opened, &file->links.opens) {
		*ret_need = *opened;
		if (library_is_essential(library_name_parse(*opened).library))
			return library_name_parse(*opened).library;
	}
	return NULL;
}

/* Libraries such as UCX and hwloc have a plug-in for CUDA, and do without it. */
static bool is_what_package_is_for(const struct package_facts *package)
{
	const struct file *file = package->main->file;
	const char *need = NULL;

	/* What no package owns, and has no device code, is such a plug-in unless it is run or
	 * imported. */
	if (!file->owner && !package->code_size && file->place.reach != REACH_NAMED &&
	    !file->links.is_program && !file->links.is_python_module && !file_needs_torch(file))
		return false;
	if (package_does_without_cuda(file->owner))
		return false;
	if (package->has_kernels || file->links_nvrtc || file_needs_torch(file) ||
	    library_is_torch(base_name(file->path)))
		return true;
	if (file->size >= package->largest_size && !file->links.opens.count)
		return true;
	if (!first_library_needed(file, &need))
		return false;

	struct library_name name = library_name_parse(need);
	return package_requires_library(file->owner, &name,
					&package->main->graph->environment->platform);
}

/* ptxas is how Triton makes its kernels. */
static bool is_run_time_compiler(const struct file *file)
{
	return file->compiler_release && file->owner &&
	       compiler_of(base_name(file->path)) == COMPILER_PTXAS;
}

static bool source_names_nvrtc(const struct package *package)
{
	return package && name_index(package->named_libraries.at, package->named_libraries.count,
				     "nvrtc") >= 0;
}

static struct package_facts *facts_for(struct index *owners, package_facts_list *packages,
				       const struct stack_file *file)
{
	const void *key[] = { file->graph,
			      file->file->owner ? (const void *)file->file->owner : file };

	return index_item(owners, packages, key, sizeof(key));
}

/* A package that does not ask for torch may still bring modules for those who have it. */
static bool is_for_absent_torch(const struct stack_file *file)
{
	const struct environment *environment = file->graph->environment;

	return file->file->owner && file_needs_torch(file->file) &&
	       environment->kind == ENVIRONMENT_PYTHON &&
	       !library_is_torch(base_name(file->file->path)) &&
	       !environment_package(environment, "torch") &&
	       !environment_package(environment, "pytorch") &&
	       !package_requires(file->file->owner, "torch", &environment->platform);
}

bool is_side_program(const struct file *file)
{
	return file->links.is_program && file->owner && file->owner->format == PACKAGE_WHEEL;
}

static bool outranks_main(const struct package_facts *package, const struct stack_file *file,
			  uint64_t code_size)
{
	if (is_for_absent_torch(file) != is_for_absent_torch(package->main))
		return !is_for_absent_torch(file);
	if (code_size != package->code_size)
		return code_size > package->code_size;
	if (is_side_program(file->file) != is_side_program(package->main->file))
		return !is_side_program(file->file);
	return file->file->size > package->main->file->size;
}

static void note_file(struct package_facts *package, const struct stack_file *file)
{
	uint64_t code_size = file->profile.has_kernels ? file_device_code_size(file->file) : 0;

	if (file->file->linked)
		package->largest_size = MAX(package->largest_size, file->file->size);
	package->may_make_sass |= links_import(&file->file->links, "nvrtcGetCUBIN");
	vec_each(name, &file->file->links.opens)
		package->may_make_sass |= compiler_of(*name) == COMPILER_NVRTC;
	if (!file_is_weighed(file))
		return;
	package->has_kernels |= code_size > 0;
	if (!package->main || outranks_main(package, file, code_size)) {
		package->main = file;
		package->code_size = code_size;
	}
}

static void find_files_linked_in_package(struct stack *stack)
{
	SCOPED(index_deinit) struct index linked = { 0 };

	vec_each(graph, &stack->graphs)
		vec_each(loaded, &(*graph)->loaded)
			vec_each(link, &(*loaded)->links) {
				const struct file *library =
					link->supplier ? link->supplier->file : link->out_of_reach;

				if (library && library->owner &&
				    library->owner == (*loaded)->file->owner)
					index_add(&linked, &library, sizeof(void *), NULL);
			}
	vec_each(file, &stack->files)
		(*file)->is_linked_in_package =
			index_find(&linked, &(*file)->file, sizeof(void *), NULL);
}

/* Taichi and Dr.Jit make their kernels themselves, and need only the driver. What a package has
 * vendored, such as FFmpeg, says nothing of it. */
static bool drives_gpu_itself(const struct package_facts *package, const struct stack_file *file)
{
	const struct file *facts = file->file;

	return facts->links.opens_driver && facts->owner && facts->owner->format == PACKAGE_WHEEL &&
	       !package->has_kernels && !file->library && !facts->links.is_program &&
	       !strstr(facts->path, ".libs/") &&
	       facts->size >= package->largest_size / SMALLEST_SHARE;
}

void vital_files_find(struct stack *stack)
{
	SCOPED(vec_deinit) package_facts_list packages = { 0 };
	SCOPED(index_deinit) struct index owners = { 0 };
	SCOPED(index_deinit) struct index vital = { 0 };
	bool has_others = false;

	vec_each(item, &stack->files) {
		struct stack_file *file = *item;

		file->links_are_judged = links_are_judged(file);
		file->certainty = certainty_of(
			stack, file->file->links.facts & FACTS_IMPORTS ? file->file->owner : NULL,
			file->file->path);
		note_file(facts_for(&owners, &packages, file), file);
		has_others |= !file->library && file_is_weighed(file);
	}
	vec_each(package, &packages) {
		const struct nvidia_library *library =
			package->main ? package->main->library : NULL;

		/* NVIDIA's libraries matter through the files that load them. */
		if (package->main && (library ? !has_others && library->role <= ROLE_COMPILER :
						is_what_package_is_for(package))) {
			AUTO(free) char *key = module_key(package->main);

			index_add_text(&vital, key, NULL);
		}
	}
	vec_each(item, &stack->files) {
		struct stack_file *file = *item;
		file->is_imported = file->certainty == CERTAINTY_ALWAYS;

		file->links_are_judged |=
			file->is_imported && link_graph_load_of(file->graph, file->file);
		AUTO(free) char *key = file_is_weighed(file) ? module_key(file) : NULL;
		const char *need;

		file->is_vital = key && index_find_text(&vital, key, NULL);
		/* cupy-core only constrains CUDA too, but nothing imports a plug-in. */
		file->is_plug_in = key && !file->file->links.is_python_module &&
				   package_does_without_cuda(file->file->owner);
		file->is_beside_kernels = facts_for(&owners, &packages, file)->has_kernels;
		file->makes_only_ptx =
			key && !file->library && links_import(&file->file->links, "nvrtcGetPTX") &&
			!links_import(&file->file->links, "nvrtcGetCUBIN") &&
			(file->is_vital || !(facts_for(&owners, &packages, file)->may_make_sass ||
					     source_names_nvrtc(file->file->owner)));
		file->uses_gpu =
			file->makes_only_ptx ||
			drives_gpu_itself(facts_for(&owners, &packages, file), file) ||
			is_run_time_compiler(file->file) ||
			(file->is_vital && !file->library && !file->file->containers.count &&
			 first_library_needed(file->file, &need));
	}
	find_files_linked_in_package(stack);
}
