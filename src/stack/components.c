#include "stack/components.h"

#include "model/supplier.h"

static const char *const listed_stems[] = { "cudart", "cublas", "cudnn", "nccl" };

/* libcudnn.so.9.1.0 says more than libcudnn.so.9. */
static const char *version_in_names(const struct file *file, struct arena *arena)
{
	const char *own = strstr(base_name(file->path), ".so."),
		   *best = own ? own + strlen(".so.") : NULL;

	vec_each(alias, &file->aliases) {
		const char *other = strstr(base_name(*alias), ".so.");

		if (other && (!best || strlen(other + strlen(".so.")) > strlen(best)))
			best = other + strlen(".so.");
	}
	/* Every runtime of CUDA 11 has that name. */
	if ((best && !same_text(best, "11.0")) || !file_library_name(file).major)
		return best;
	return arena_printf(arena, "%u", file_library_name(file).major);
}

static const char *version_of(const struct stack_file *file, struct arena *arena)
{
	const struct package *owner = file->file->owner;

	if (file->file->compiler_release)
		return arena_string(arena, version_label(file->file->compiler_release).text);
	if (owner && file->library && supplier_is_named(file->library, owner->name) &&
	    !names_are_alike(owner->name, "cudatoolkit"))
		return owner->version;
	return version_in_names(file->file, arena);
}

static const char *title_of(const struct stack_file *file)
{
	enum compiler compiler = compiler_of(base_name(file->file->path));

	if (compiler)
		return compiler_names[compiler];
	if (file->library && name_index(listed_stems, COUNT_OF(listed_stems),
					file_library_name(file->file).stem.text) >= 0)
		return file->library->title;
	return NULL;
}

static size_t place_in_list(const struct component *component)
{
	const struct nvidia_library *library = file_library_name(component->file).library;

	return library ? (size_t)(library - nvidia_libraries) : nvidia_library_count;
}

static int compare_components(const void *a, const void *b)
{
	const struct component *x = a, *y = b;

	return place_in_list(x) != place_in_list(y) ? COMPARE(place_in_list(x), place_in_list(y)) :
						      text_compare(x->version, y->version);
}

/* A vendored libcudart.so.12 adds nothing to a runtime 12.4.127 beside it. */
static void drop_vague_versions(struct stack *stack)
{
	size_t kept = 0;

	for (size_t i = 0; i < stack->components.count; i++) {
		const struct component *own = &stack->components.at[i], *next = own + 1;
		bool is_vague =
			i + 1 < stack->components.count && same_text(own->title, next->title) &&
			next->version &&
			(!own->version ||
			 starts_with(next->version, label_printf("%s.", own->version).text));

		if (!is_vague)
			stack->components.at[kept++] = *own;
	}
	stack->components.count = kept;
}

void components_find(struct stack *stack, struct arena *arena)
{
	SCOPED(index_deinit) struct index seen = { 0 };

	vec_each(item, &stack->files) {
		const struct stack_file *file = *item;
		const char *title = file->file->linked && !file->file->links.is_stub &&
						    file->exclusion != EXCLUSION_CACHE &&
						    file->exclusion != EXCLUSION_HIDDEN &&
						    file->exclusion != EXCLUSION_LEFT_OVER ?
					    title_of(file) :
					    NULL;

		if (!title)
			continue;

		const char *version = version_of(file, arena);
		AUTO(free) char *key = memory_printf("%s %s", title, version ? version : "");
		if (index_add_text(&seen, key, NULL))
			*vec_push(&stack->components) =
				(struct component){ title, version, file->file };
		if (file->file->compiler_release && stack_file_is_asked(file))
			*vec_push(&stack->compilers) = file->file;
	}
	vec_sort(&stack->components, compare_components);
	drop_vague_versions(stack);
}

bool compiler_knows_gpu(const struct file *compiler, unsigned sm)
{
	unsigned release = compiler->compiler_release;
	/* Of a GPU or a release that is newer than the tables, nothing bad is known. */
	if (!arch_find(sm) || release > release_newest()->cuda)
		return true;
	return arch_buildable((struct arch){ sm }, release) ||
	       (sm == SM_THOR && arch_buildable((struct arch){ SM_THOR_OLD }, release));
}

/* Triton and CuPy have their compiler make SASS, which any driver of its major runs. */
static bool suits(const struct file *compiler, const struct target *target)
{
	return compiler_knows_gpu(compiler, target->sm) &&
	       (target->driver.newer_than_tables ||
		driver_runs_toolkit(&target->driver, compiler->compiler_release,
				    compiler->format == FORMAT_PE));
}

const struct file *compiler_unfit(const struct stack *stack, const struct target *target,
				  enum compiler kind)
{
	const struct file *newest = NULL;

	vec_each(item, &stack->compilers) {
		const struct file *compiler = *item;

		if (compiler_of(base_name(compiler->path)) != kind)
			continue;
		if (suits(compiler, target))
			return NULL;
		if (!newest || compiler->compiler_release > newest->compiler_release)
			newest = compiler;
	}
	return newest;
}
