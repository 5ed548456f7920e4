#include "api/records.h"

#include "result/totals.h"

struct package_record {
	struct fatscan_package public;
	struct package *package;
};

static const char *version_string(unsigned version, struct arena *arena)
{
	return version ? arena_string(arena, version_label(version).text) : NULL;
}

const char *branch_string(unsigned cuda, struct arena *arena)
{
	return release_find(cuda) ? arena_printf(arena, "%u", release_find(cuda)->branch) : NULL;
}

static const struct fatscan_image *image_record_new(struct file_record *owner,
						    const struct container *container,
						    const struct image *image)
{
	struct arena *arena = &owner->file->arena;
	struct image_record record = {
		.public = {
			.struct_size = sizeof(record.public),
			.kind = image_kind_names[image->kind],
			.arch = image->kind == IMAGE_UNKNOWN ? NULL : arena_string(arena, image_label(image).text),
			.ptx_isa = version_string(image->ptx_isa, arena),
			.toolkit = version_string(image->toolkit, arena),
			.compression = codec_names[image->codec],
			.options = image->options,
			.identifier = image->identifier,
			.stored_size = image->stored_size,
			.unpacked_size = image->unpacked_size,
			.toolkit_inferred = image->toolkit_inferred,
			.debug = image->debug,
		},
		.image = image,
		.container = container,
		.owner = owner,
	};

	return arena_copy(arena, &record, sizeof(record));
}

static const struct fatscan_container *container_record_new(struct file_record *owner,
							    const struct container *container)
{
	struct arena *arena = &owner->file->arena;
	const struct fatscan_image **images =
		arena_zeroed(arena, container->image_count, sizeof(void *));
	struct container_record record = {
		.public = {
			.struct_size = sizeof(record.public),
			.origin = origin_names[container->origin],
			.section = container->section,
			.member = container->member,
			.source = container->source,
			.offset = container->offset,
			.size = container->size,
			.images = images,
			.image_count = container->image_count,
			.has_kernels = container->has_kernels == KERNELS_UNKNOWN ? -1 : container->has_kernels == KERNELS_PRESENT,
			.device_link = container->device_link,
		},
		.container = container,
		.owner = owner,
	};

	each_image(image, container)
		*images++ = image_record_new(owner, container, image);
	return arena_copy(arena, &record, sizeof(record));
}

struct file_record *file_record_new(struct file *file)
{
	SCOPED(stack_file_deinit) struct stack_file alone;
	struct arena *arena = &file->arena;
	struct file_record *record = arena_zeroed(arena, 1, sizeof(*record));
	const struct fatscan_container **containers =
		arena_zeroed(arena, file->containers.count, sizeof(void *));
	const struct fatscan_problem **problems =
		arena_zeroed(arena, file->problems.count, sizeof(void *));

	stack_file_init(&alone, file);
	record->file = file;
	record->public = (struct fatscan_file){
		.struct_size = sizeof(record->public),
		.path = file->path,
		.format = file_format_names[file->format],
		.host_arch = file->machine,
		.runtime = version_string(file->runtime.version, arena),
		.driver_floor = branch_string(stack_file_coverage(&alone)->floor, arena),
		.size = file->size,
		.containers = containers,
		.container_count = file->containers.count,
		.problems = problems,
		.problem_count = file->problems.count,
	};
	vec_each(container, &file->containers)
		*containers++ = container_record_new(record, container);
	vec_each(problem, &file->problems) {
		struct fatscan_problem public = { sizeof(public), error_kind_names[problem->kind],
						  problem->message };

		*problems++ = arena_copy(arena, &public, sizeof(public));
	}
	return record;
}

void fatscan_file_free(const struct fatscan_file *file)
{
	if (file)
		file_free(((const struct file_record *)file)->file);
}

const struct fatscan_package *package_record_new(struct package *package)
{
	const struct fatscan_claim **claims =
		arena_zeroed(&package->arena, package->claims.count, sizeof(void *));
	struct package_record record = {
		{ sizeof(record.public), package->path, package_format_names[package->format],
		  package->name, package->version, claims, package->claims.count },
		package,
	};

	vec_each(claim, &package->claims) {
		struct fatscan_claim public = { sizeof(public), claim_kind_names[claim->kind],
						claim->text };

		*claims++ = arena_copy(&package->arena, &public, sizeof(public));
	}
	return arena_copy(&package->arena, &record, sizeof(record));
}

void fatscan_package_free(const struct fatscan_package *package)
{
	if (package)
		package_free(((const struct package_record *)package)->package);
}
