/* Sizes by kernel. A compressed image's stored bytes are shared out in proportion to the unpacked
 * ones. */
#include "audit/size.h"
#include "base/demangle.h"
#include "fatbin/inspect.h"
#include "fatbin/kernels.h"

/* All copies of one kernel for one architecture. */
struct copies {
	size_t symbol;
	uint64_t count, stored_size, unpacked_size, largest_stored_size;
};

/* Images that unpack together: one alone, or the members of a group. */
struct task {
	const struct container *container;
	const struct image *first, *end;
	struct error *error;
};

struct survey {
	struct file *file;
	struct workers *workers;
	bool in_every_image; /* otherwise one image stands for its container */
	VEC(struct task) tasks;
	pthread_mutex_t lock;
	struct index symbols, copy_keys;
	VEC(struct copies) copies;
	char **templates; /* for each symbol */
};

struct visit {
	struct survey *survey;
	const struct image *image;
	uint64_t stored_size; /* that the image stands for */
};

static void count_kernel(void *context, struct reader symbol, struct kernel_size size)
{
	const struct visit *visit = context;
	const struct image *image = visit->image;
	struct survey *survey = visit->survey;
	uint64_t stored_size = (uint64_t)((double)visit->stored_size * (double)size.total /
					  (double)MAX(image->unpacked_size, 1));
	size_t key[] = { 0, image->kind, image->arch.sm, (unsigned char)image->arch.suffix };

	pthread_mutex_lock(&survey->lock);
	index_add(&survey->symbols, symbol.data, symbol.size, &key[0]);

	struct copies *copies = index_item(&survey->copy_keys, &survey->copies, key, sizeof(key));
	copies->symbol = key[0];
	copies->count++;
	copies->stored_size += stored_size;
	copies->unpacked_size += size.total;
	copies->largest_stored_size = MAX(copies->largest_stored_size, stored_size);
	pthread_mutex_unlock(&survey->lock);
}

static void survey_some(struct loop *loop, void *context)
{
	struct survey *survey = context;
	CLAIM_IMAGE_MEMORY(survey->workers, survey->file);
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(survey->file->source);

	for (size_t i; loop_next(loop, &i);) {
		struct task *task = &survey->tasks.at[i];

		for (const struct image *image = task->first; image < task->end && !task->error;
		     image++) {
			struct visit visit = { survey, image,
					       survey->in_every_image ? image->stored_size :
									task->container->size };

			task->error = error_at_image(
				kernels_visit(&unpacker, image, count_kernel, &visit),
				task->container, image);
		}
	}
}

static void demangle_some(struct loop *loop, void *context)
{
	struct survey *survey = context;

	for (size_t i; loop_next(loop, &i);)
		survey->templates[i] = demangle_template(survey->symbols.keys.at[i].bytes);
}

static void plan(struct survey *survey, const struct container *container)
{
	const struct image *fullest = kernels_fullest_image(container);

	each_image(image, container) {
		if (!survey->in_every_image && image != fullest)
			continue;
		if (!survey->in_every_image || image == container->images ||
		    image[-1].place.offset != image->place.offset)
			*vec_push(&survey->tasks) = (struct task){ container, image };
		survey->tasks.at[survey->tasks.count - 1].end = image + 1;
	}
}

static void group_by_template(struct survey *survey)
{
	SCOPED(index_deinit) struct index names = { 0 };
	struct measurements *measured = &survey->file->measured;
	size_t count = survey->symbols.keys.count;
	AUTO(free) size_t *row_of = memory_zeroed(count + 1, sizeof(*row_of));

	survey->templates = memory_zeroed(count + 1, sizeof(char *));
	workers_run(survey->workers, count, demangle_some, survey);
	for (size_t i = 0; i < count; i++) {
		if (index_add_text(&names, survey->templates[i], &row_of[i]))
			vec_push(&measured->kernels)->name =
				arena_string(&survey->file->arena, survey->templates[i]);
		measured->kernels.at[row_of[i]].instances++;
		free(survey->templates[i]);
	}
	free(survey->templates);
	vec_each(copies, &survey->copies) {
		struct kernel_bytes *row = &measured->kernels.at[row_of[copies->symbol]];

		row->stored_size += copies->stored_size;
		row->unpacked_size += copies->unpacked_size;
		row->duplicates += copies->count - 1;
		row->duplicate_size += copies->stored_size - copies->largest_stored_size;
	}
	vec_freeze(&measured->kernels, &survey->file->arena);
}

void kernel_sizes_measure(struct file *file, bool in_every_image, struct workers *workers)
{
	struct survey survey = { file, workers, in_every_image, .lock = PTHREAD_MUTEX_INITIALIZER };

	vec_each(container, &file->containers)
		if (container->has_kernels != KERNELS_NONE &&
		    (in_every_image || file->containers.count > 1))
			plan(&survey, container);
	if (succeeded(inspect_check_ratio(file)))
		workers_run(workers, survey.tasks.count, survey_some, &survey);
	vec_each(task, &survey.tasks)
		file_add_problem(file, task->error);
	vec_each(copies, &survey.copies)
		file->measured.duplicate_size += copies->stored_size - copies->largest_stored_size;
	if (in_every_image)
		group_by_template(&survey);
	vec_deinit(&survey.tasks);
	vec_deinit(&survey.copies);
	index_deinit(&survey.symbols);
	index_deinit(&survey.copy_keys);
}
