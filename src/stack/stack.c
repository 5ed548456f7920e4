#include "stack/stack.h"

#include "predict/profile.h"
#include "stack/main_list.h"

const char *const answer_names[ANSWER_COUNT] = { "none", "loads", "limited", "unknown", "fails" };

void stack_file_init(struct stack_file *file, const struct file *from)
{
	*file = (struct stack_file){ .file = from, .library = file_library_name(from).library };
	profile_init(&file->profile, from);
	if (!file->profile.shapes.count)
		return;
	file->scratch = memory_zeroed(file->profile.shapes.count, sizeof(*file->scratch));
	file->main_list_of = memory_zeroed(file->profile.shapes.count, sizeof(*file->main_list_of));
	file->main_list_count = main_list_find(&file->profile, file->main_list_of);
}

void stack_file_deinit(struct stack_file *file)
{
	profile_deinit(&file->profile);
	free(file->scratch);
	free(file->main_list_of);
	free(file->coverage);
	vec_deinit(&file->faults);
}

const struct stack_file *stack_only_file(const struct stack *stack)
{
	const struct stack_file *found = NULL;

	vec_each(file, &stack->files) {
		if (!(*file)->file->containers.count && (*file)->file->place.reach != REACH_NAMED)
			continue;
		if (found)
			return NULL;
		found = *file;
	}
	return found;
}
