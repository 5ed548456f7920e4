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
	const struct file *file;
	VEC(struct task) tasks;
	pthread_mutex_t lock;
	struct index symbols, copy_keys;
	VEC(struct copies) copies;
	char **templates; /* for each symbol */
};

struct visit {
	struct survey *survey;
	const struct image *image;
};

static void count_kernel(void *context, struct reader symbol, uint64_t size)
{
	const struct visit *visit = context;
	const struct image *image = visit->image;
	struct survey *survey = visit->survey;
	uint64_t stored_size = (uint64_t)((double)image->stored_size * (double)size /
					  (double)MAX(image->unpacked_size, 1));
	size_t key[] = { 0, image->kind, image->arch.sm, (unsigned char)image->arch.suffix };

	pthread_mutex_lock(&survey->lock);
	index_add(&survey->symbols, symbol.data, symbol.size, &key[0]);

	struct copies *copies = index_item(&survey->copy_keys, &survey->copies, key, sizeof(key));
	copies->symbol = key[0];
	copies->count++;
	copies->stored_size += stored_size;
	copies->unpacked_size += size;
	copies->largest_stored_size = MAX(copies->largest_stored_size, stored_size);
	pthread_mutex_unlock(&survey->lock);
}

static void survey_some(struct loop *loop, void *context)
{
	struct survey *survey = context;
	SCOPED(unpacker_deinit) struct unpacker unpacker = UNPACKER(survey->file->source);

	for (size_t i; loop_next(loop, &i);) {
		struct task *task = &survey->tasks.at[i];

		for (const struct image *image = task->first; image < task->end && !task->error;
		     image++)
			task->error =
				error_at_image(kernels_visit(&unpacker, image, count_kernel,
							     &(struct visit){ survey, image }),
					       task->container, image);
	}
}

static void demangle_some(struct loop *loop, void *context)
{
	struct survey *survey = context;

	for (size_t i; loop_next(loop, &i);)
		survey->templates[i] = demangle_template(survey->symbols.keys.at[i].bytes);
}

/* Lists the tasks, and gives the sizes of all the images together. */
static struct size_row plan(struct survey *survey)
{
	struct size_row total = { 0 };

	vec_each(container, &survey->file->containers) {
		each_image(image, container) {
			total.stored_size += image->stored_size;
			total.unpacked_size += image->unpacked_size;
			if (container->has_kernels == ANSWER_NO)
				continue;
			if (image == container->images ||
			    image[-1].place.offset != image->place.offset)
				*vec_push(&survey->tasks) =
					(struct task){ .container = container, .first = image };
			survey->tasks.at[survey->tasks.count - 1].end = image + 1;
		}
	}
	return total;
}

static void add_rows(struct sizes *sizes, const struct survey *survey, struct size_row rest)
{
	for (size_t i = 0; i < survey->symbols.keys.count; i++)
		sizes_row(sizes, survey->templates[i])->count++;
	vec_each(copies, &survey->copies) {
		struct size_row *row = sizes_row(sizes, survey->templates[copies->symbol]);

		row->stored_size += copies->stored_size;
		row->unpacked_size += copies->unpacked_size;
		row->duplicates += copies->count - 1;
		row->duplicate_size += copies->stored_size - copies->largest_stored_size;
		rest.stored_size -= copies->stored_size;
		rest.unpacked_size -= copies->unpacked_size;
	}
	if (rest.stored_size || rest.unpacked_size) {
		struct size_row *row =
			sizes_row(sizes, "(device functions, data, symbol tables, LTO IR)");

		row->is_overhead = true;
		row->stored_size += rest.stored_size;
		row->unpacked_size += rest.unpacked_size;
	}
}

void sizes_add_kernels(struct sizes *sizes, struct file *file, struct workers *workers)
{
	struct survey survey = { .file = file, .lock = PTHREAD_MUTEX_INITIALIZER };
	struct size_row total = plan(&survey);

	if (survey.tasks.count && !file->source)
		file_add_problem(
			file,
			error_new(
				ERROR_UNSUPPORTED,
				"a saved report does not hold kernels' sizes; scan the file itself"));
	else if (succeeded(inspect_check_ratio(file)))
		workers_run(workers, survey.tasks.count, survey_some, &survey);
	vec_each(task, &survey.tasks)
		file_add_problem(file, task->error);
	survey.templates = memory_zeroed(survey.symbols.keys.count, sizeof(char *));
	workers_run(workers, survey.symbols.keys.count, demangle_some, &survey);
	add_rows(sizes, &survey, total);

	for (size_t i = 0; i < survey.symbols.keys.count; i++)
		free(survey.templates[i]);
	free(survey.templates);
	vec_deinit(&survey.tasks);
	vec_deinit(&survey.copies);
	index_deinit(&survey.symbols);
	index_deinit(&survey.copy_keys);
}
