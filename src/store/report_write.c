#include "base/demangle.h"
#include "store/report.h"
#include "store/run.h"

#define MAX_EXAMPLES 100

static json_t *store_arch(struct arch arch)
{
	return store_string(arch_label("sm_", arch).text);
}

static json_t *image_json(const struct image *image)
{
	json_t *object = json_object();

	store_set_string(object, "kind", image_kind_names[image->kind]);
	store_set_string(object, "arch",
			 image->kind == IMAGE_UNKNOWN ? NULL : image_label(image).text);
	store_set(object, "ptx_isa", store_version(image->ptx_isa));
	store_set(object, "toolkit", store_version(image->toolkit));
	store_set_bool(object, "toolkit_inferred", image->toolkit_inferred);
	store_set_string(object, "compression", codec_names[image->codec]);
	store_set_number(object, "stored_size", image->stored_size);
	store_set_number(object, "unpacked_size", image->unpacked_size);
	store_set_number(object, "header_size", image->header_size);
	store_set_bool(object, "debug", image->debug);
	store_set_string(object, "options", image->options);
	store_set_string(object, "identifier", image->identifier);
	store_set_bool(object, "grouped", image->grouped);
	/* The rest are absent where they do not apply. */
	if (image->kind == IMAGE_UNKNOWN)
		store_set_number(object, "raw_kind", image->raw_kind);
	if (image->elf_sm && image->elf_sm != image->arch.sm)
		store_set(object, "cubin_arch", store_arch((struct arch){ image->elf_sm }));
	if (image->ptx_target.sm)
		store_set(object, "ptx_target", store_arch(image->ptx_target));
	store_set_if(object, "current_abi", image->current_abi);
	store_set_if(object, "arch_specific", image->is_specific);
	store_set_if(object, "obfuscated", image->obfuscated);
	store_set_if(object, "damaged", image->damaged);
	return object;
}

static json_t *kernels_json(const struct kernel_list *kernels, size_t most)
{
	json_t *array = kernels ? json_array() : json_null();

	for (size_t i = 0; kernels && i < MIN(kernels->count, most); i++) {
		AUTO(free) char *name = demangle(kernels->symbols[i]);
		json_t *object = json_object();

		store_set_string(object, "name", name);
		store_set_string(object, "symbol", kernels->symbols[i]);
		store_append(array, object);
	}
	return array;
}

json_t *store_container(const struct container *container, bool with_kernels)
{
	json_t *object = json_object(), *images = json_array();

	store_set_string(object, "section", container->section);
	store_set_number(object, "offset", container->offset);
	store_set_number(object, "size", container->size);
	store_set_string(object, "origin", origin_names[container->origin]);
	store_set(object, "has_kernels",
		  container->has_kernels ? json_boolean(container->has_kernels == KERNELS_PRESENT) :
					   json_null());
	store_set_string(object, "source", container->source);
	store_set_string(object, "member", container->member);
	store_set(object, "device_link", store_number_or_null(container->device_link));
	if (container->repeats)
		store_set_number(object, "repeats", container->repeats);
	store_set_unless_empty(object, "intent", store_string(intent_names[container->intent]));
	store_set_if(object, "bare", container->bare);
	store_set_if(object, "managed", container->managed);
	store_set_if(object, "damaged", container->damaged);
	each_image(image, container)
		store_append(images, image_json(image));
	store_set(object, "images", images);
	if (with_kernels)
		store_set(object, "kernels", kernels_json(container->kernels, SIZE_MAX));
	/* They were read because an answer names them. */
	if (container->some_kernels && !container->kernels)
		store_set(object, "kernel_examples",
			  kernels_json(container->some_kernels, MAX_EXAMPLES));
	return object;
}

static json_t *runtime_json(const struct runtime *runtime)
{
	if (runtime->linkage == LINKAGE_NONE)
		return json_null();

	json_t *object = json_object();
	store_set_string(object, "linkage", linkage_names[runtime->linkage]);
	store_set_string(object, "library", runtime->library);
	store_set(object, "version", store_version(runtime->version));
	store_set_bool(object, "inferred", runtime->inferred);
	return object;
}

static json_t *compat_json(const struct compat_note *note)
{
	json_t *object = json_object(), *branches = json_array();

	vec_each(branch, &note->branches)
		store_append(branches, store_string(label_printf("%u", *branch).text));
	store_set(object, "cuda", store_version(note->cuda));
	store_set(object, "drivers", branches);
	return object;
}

json_t *store_file(const struct links_writer *writer, const struct file *file)
{
	AUTO(free) char *root = memory_printf("%.*s", (int)file->place.root_size, file->path);
	json_t *object = json_object();

	store_path(object, "path", file->path);
	store_path(object, "root", root);
	store_set_string(object, "reach", reach_names[file->place.reach]);
	store_set_string(object, "format", file_format_names[file->format]);
	store_set_string(object, "host_arch", file->machine);
	store_set_number(object, "size", file->size);
	store_set_bool(object, "linked", file->linked);
	if (!file_is_plain(file)) {
		store_set_number(object, "device_code_size", file_device_code_size(file));
		store_set(object, "runtime", runtime_json(&file->runtime));
		store_set_bool(object, "device_link_missing", file->device_link_missing);
		store_set_bool(object, "links_nvrtc", file->links_nvrtc);
		store_set_bool(object, "links_nvjitlink", file->links_nvjitlink);
	}
	store_set(object, "links", store_links(writer, file));
	/* The rest are absent where they do not apply. */
	if (file->aliases.count)
		store_set(object, "aliases", store_strings(&file->aliases));
	if (file->place.archive_size) {
		AUTO(free) char *archive =
			memory_printf("%.*s", (int)file->place.archive_size, file->path);

		store_path(object, "archive", archive);
	}
	store_set_unless_empty(object, "digest", store_string(file->digest));
	if (file->link_target)
		store_set_string(object, "link_target", file->link_target);
	if (file->place.layer)
		store_set_number(object, "layer", file->place.layer - 1);
	if (file->compiler_release)
		store_set(object, "compiler_release", store_version(file->compiler_release));
	if (compat_note_exists(&file->compat))
		store_set(object, "forward_compatibility", compat_json(&file->compat));
	return object;
}

json_t *store_problems(const struct file *file)
{
	json_t *array = json_array();

	vec_each(problem, &file->problems) {
		json_t *object = json_object();

		store_set_string(object, "kind", error_kind_names[problem->kind]);
		store_set_string(object, "message", problem->message);
		store_append(array, object);
	}
	return array;
}

static void set_installed_files(json_t *object, const struct package *package)
{
	json_t *paths = json_array(), *sizes = json_array(), *digests = json_array();

	vec_each(listed, &package->files) {
		store_append(paths, store_string(listed->path));
		store_append(sizes, store_number_or_null(listed->size));
		store_append(digests, store_string(listed->digest));
	}
	store_set(object, "files", paths);
	store_set(object, "file_sizes", sizes);
	store_set(object, "file_digests", digests);
}

json_t *store_package(const struct package *package)
{
	json_t *object = json_object();

	store_path(object, "path", package->path);
	store_set_string(object, "format", package_format_names[package->format]);
	store_set_string(object, "name", package->name);
	store_set_string(object, "version", package->version);
	for (size_t kind = 0; kind < CLAIM_KIND_COUNT; kind++)
		store_set(object, claim_kind_names[kind], json_array());
	vec_each(claim, &package->claims)
		store_append(json_object_get(object, claim_kind_names[claim->kind]),
			     store_string(claim->text));
	for (size_t kind = CLAIM_MODULE; kind < CLAIM_KIND_COUNT; kind++)
		if (!json_array_size(json_object_get(object, claim_kind_names[kind])))
			json_object_del(object, claim_kind_names[kind]);
	store_set_unless_empty(object, "named_libraries", store_strings(&package->named_libraries));
	store_set_unless_empty(object, "build", store_string(package->build));
	store_set_if(object, "unread", package->is_unread);
	store_set_if(object, "compact", package->is_compact);
	store_set_if(object, "declared", package->is_declared);
	store_set_if(object, "any_release", package->stands_for_any_release);
	if (package->project.tool)
		store_set(object, "project",
			  json_pack("{s:o, s:o, s:o}", "tool", store_string(package->project.tool),
				    "folder", store_string(package->project.folder),
				    "oldest_python", store_string(package->project.oldest_python)));
	store_set_unless_empty(object, "installer", store_string(package->installer));
	store_set_unless_empty(object, "source_folder", store_string(package->source_folder));
	if (package->run)
		store_set(object, "run", store_run(package->run));
	if (package->is_installed)
		set_installed_files(object, package);
	else
		store_set(object, "size", store_number_or_null(package->size));
	return object;
}

static json_t *pair_json(const char *first_key, const char *first, const char *second_key,
			 const char *second)
{
	json_t *object = json_object();

	store_set_string(object, first_key, first);
	store_set_string(object, second_key, second);
	return object;
}

json_t *store_rootfs(const struct rootfs *rootfs)
{
	json_t *object = json_object(), *variables = json_array(), *layers = json_array(),
	       *links = json_array();

	/* Other variables decide nothing here, and may be secrets. */
	vec_each(variable, &rootfs->variables)
		if (starts_with(*variable, "CUDA_") || starts_with(*variable, "NVIDIA_") ||
		    starts_with(*variable, "LD_LIBRARY_PATH="))
			store_append(variables, store_string(*variable));
	vec_each(layer, &rootfs->layers)
		store_append(layers,
			     pair_json("name", layer->name, "created_by", layer->created_by));
	vec_each(link, &rootfs->folder_links)
		store_append(links, pair_json("path", link->path, "target", link->target));
	store_path(object, "path", rootfs->path);
	store_set_string(object, "name", rootfs->name);
	store_set_string(object, "platform", rootfs->platform);
	store_set_if(object, "other_platforms", rootfs->has_other_platforms);
	store_set_if(object, "apptainer", rootfs->is_apptainers);
	store_set(object, "variables", variables);
	store_set(object, "loader_folders", store_strings(&rootfs->loader_folders));
	store_set(object, "layers", layers);
	store_set(object, "folder_links", links);
	store_set_number(object, "hidden_device_code_size", rootfs->hidden_code_size);
	return object;
}

json_t *store_layout_file(const struct layout_file *file)
{
	json_t *object = json_object();

	store_path(object, "path", file->path);
	store_set_string(object, "kind", layout_kind_names[file->kind]);
	store_set_unless_empty(object, "values", store_strings(&file->values));
	store_set_unless_empty(object, "python_home", store_string(file->python_home));
	store_set_unless_empty(object, "python_version", store_string(file->python_version));
	store_set_if(object, "includes_base", file->includes_base);
	return object;
}

json_t *store_system(const struct system *system, bool together)
{
	json_t *object = json_object(), *links = json_array();

	vec_each(link, &system->folder_links)
		store_append(links, pair_json("path", link->path, "target", link->target));
	store_set_string(object, "kind", system_kind_names[system->kind]);
	store_set_bool(object, "stated", system->is_stated);
	store_set_bool(object, "together", together);
	store_path(object, "root", system->root);
	store_set(object, "folders", store_strings(&system->folders));
	store_set(object, "library_path", store_strings(&system->library_path));
	store_set_unless_empty(object, "preloads", store_strings(&system->preloads));
	store_set_unless_empty(object, "cuda_path", store_string(system->cuda_path));
	store_set_if(object, "lacks_nvcc", system->lacks_nvcc);
	store_set(object, "folder_links", links);
	return object;
}
