#include "model/layout_file.h"

const char *const layout_kind_names[LAYOUT_KIND_COUNT] = { "venv", "path-file", "source",
							   "package-cache" };

struct layout_file *layout_file_new(const char *path, enum layout_kind kind)
{
	struct layout_file *file = memory_zeroed(1, sizeof(*file));

	file->path = arena_string(&file->arena, path);
	file->kind = kind;
	return file;
}

struct layout_file *layout_file_copy(const struct layout_file *file, const char *path)
{
	struct layout_file *copy = layout_file_new(path, file->kind);

	vec_each(value, &file->values)
		*vec_push(&copy->values) = arena_string(&copy->arena, *value);
	vec_each(step, &file->steps)
		*vec_push(&copy->steps) =
			(struct source_step){ step->kind, step->certainty,
					      arena_string(&copy->arena, step->function),
					      arena_string(&copy->arena, step->text),
					      arena_string(&copy->arena, step->names) };
	vec_freeze(&copy->steps, &copy->arena);
	copy->has_steps = file->has_steps;
	copy->python_home = arena_string(&copy->arena, file->python_home);
	copy->python_version = arena_string(&copy->arena, file->python_version);
	copy->includes_base = file->includes_base;
	return copy;
}

void layout_file_free(struct layout_file *file)
{
	if (!file)
		return;
	vec_deinit(&file->values);
	vec_deinit(&file->other_builds);
	arena_deinit(&file->arena);
	free(file);
}
