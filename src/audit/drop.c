/* What a build without some architectures would save, and which GPUs would pay for it. */
#include "audit/size.h"
#include "result/build.h"

bool image_is_listed(const arch_entries *entries, const struct image *image)
{
	const struct arch_entry *entry = arch_entries_find(entries, image->arch);

	if (!entry)
		return false;
	return (image->kind == IMAGE_SASS && entry->sass) ||
	       (image->kind == IMAGE_PTX && entry->ptx) || (image->kind == IMAGE_LTO && entry->lto);
}

static void note_namesake(struct drop *drop, const struct image *image)
{
	vec_each(entry, drop->entries)
		if (entry->arch.sm == image->arch.sm &&
		    !arch_entries_find(drop->entries, image->arch))
			arch_entries_add(&drop->namesakes,
					 (struct arch_entry){ .arch = image->arch });
}

static void slim_container(struct drop *drop, const struct file *file, struct container *container)
{
	struct image *kept = arena_zeroed(&drop->arena, container->image_count, sizeof(*kept));
	size_t count = 0;

	each_image(image, container) {
		if (!image_is_listed(drop->entries, image)) {
			note_namesake(drop, image);
			kept[count++] = *image;
		} else if (!file->takes_no_room) {
			drop->matched |= ARCH_BIT(MIN(
				arch_entries_find(drop->entries, image->arch) - drop->entries->at,
				63));
			drop->images++;
			drop->stored_size += image->header_size + image->stored_size;
			drop->download_size += image_download_size(file, image);
		}
	}
	container->images = kept;
	container->image_count = count;
}

void drop_init(struct drop *drop, const struct stacks *stacks, const arch_entries *entries,
	       bool spares_nvidia)
{
	static const target_list no_targets;

	*drop = (struct drop){ entries, .inventory = *stacks->inventory };
	drop->inventory.files.at = arena_copy(&drop->arena, drop->inventory.files.at,
					      drop->inventory.files.count * sizeof(void *));
	vec_each(item, &drop->inventory.files) {
		const struct file *file = *item;

		if (!file->containers.count || (spares_nvidia && file_library_name(file).library))
			continue;

		struct file *slim = *item = arena_copy(&drop->arena, file, sizeof(*file));
		slim->containers.at = arena_copy(&drop->arena, file->containers.at,
						 file->containers.count * sizeof(struct container));
		vec_each(container, &slim->containers)
			slim_container(drop, file, container);
	}
	stacks_init(&drop->stacks, &drop->inventory, &no_targets, &stacks->options);
	diff_init(&drop->diff, stacks, &drop->stacks, true);
}

void drop_deinit(struct drop *drop)
{
	diff_deinit(&drop->diff);
	stacks_deinit(&drop->stacks);
	vec_deinit(&drop->namesakes);
	arena_deinit(&drop->arena);
}
