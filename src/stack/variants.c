#include "stack/variants.h"

#include "base/path.h"

#define STRAY_NAME "(loose images)"

/* So little of it was read that its answer is unknown on every target. */
static bool is_unread(const struct stack_file *file)
{
	return file->file->problems.count && !file->profile.shapes.count &&
	       !file->profile.driver_function;
}

/* The length of a word like cu12, cuda118, cuda_v12, sm_90a or torch28 at @text, or 0. */
static size_t word_size(const char *part, const char *text)
{
	const char *at = text;

	if ((text > part && is_letter(text[-1])) ||
	    !(skip_prefix(&at, "cuda") || skip_prefix(&at, "cu") || skip_prefix(&at, "sm") ||
	      skip_prefix(&at, "torch")))
		return 0;
	at += *at == '_' || *at == '-';
	at += *at == 'v';
	if (!is_digit(at[0]) || !is_digit(at[1]))
		return 0;
	while (is_digit(*at) || (*at == '.' && is_digit(at[1])))
		at++;
	at += (*at == 'a' || *at == 'f' || *at == 'x') && !is_letter(at[1]);
	return is_letter(*at) ? 0 : (size_t)(at - text);
}

char *variant_key_of(const char *path)
{
	const char *name = base_name(path);

	for (const char *at = name; *at; at++) {
		size_t size = word_size(name, at);

		/* libq_cuda118_nocublaslt.so is one more build of libq_cuda118.so. */
		if (size)
			return memory_printf("%.*s*%s", (int)(at - path), path,
					     at + size + strcspn(at + size, "."));
	}
	return NULL;
}

/* Where a file's own folders start: after the folder or package that holds it. */
static const char *own_folders(const char *path, const struct file *file)
{
	return path + MIN(MAX(file->place.root_size, file->place.archive_size), strlen(path));
}

/* @key with '*' for such words in its own folders too; NULL if they have none. */
static char *key_with_folders(const char *key, const struct file *file)
{
	const char *name = base_name(key), *at = own_folders(key, file);
	struct text starred = { 0 };
	bool found = false;

	text_add(&starred, key, (size_t)(at - key));
	while (*at) {
		size_t size = at < name ? word_size(key, at) : 0;

		text_add(&starred, size ? "*" : at, 1);
		at += MAX(size, 1);
		found |= size > 0;
	}
	if (!found)
		text_deinit(&starred);
	return starred.data;
}

bool file_has_variant_word(const struct file *file)
{
	AUTO(free) char *by_name = variant_key_of(file->path);
	AUTO(free) char *by_folder = key_with_folders(file->path, file);

	return by_name || by_folder;
}

struct variant_word variant_word_of(const struct stack_file *file)
{
	const char *path = file->file->path, *star = strchr(file->set->path, '*');
	const char *at = path + MIN((size_t)(star ? star - file->set->path : 0), strlen(path));
	struct variant_word word = { label_printf("%.*s", star ? (int)word_size(at, at) : 0, at) };
	const char *digits = word.text.text + strcspn(word.text.text, "0123456789");
	unsigned number = 0;

	if (to_lower(*at) == 's')
		arch_skip(&digits, &word.arch);
	else if (to_lower(*at) == 'c' && skip_number(&digits, &number))
		word.cuda = number < 30 ? VERSION(number, 0) : version_from_cubin(number);
	return word;
}

/* What variants of one thing share; NULL for a file that is alone. */
static char *group_key(struct stack_file *file, struct index *paths, struct arena *arena)
{
	const struct file *facts = file->file;

	if (file->exclusion == EXCLUSION_LOOSE_IMAGE)
		return memory_string(STRAY_NAME);
	/* Two files of one path come from two reports, or from an archive that has it twice. */
	if (file_is_loose_image(facts) ||
	    (facts->place.reach != REACH_DIRECTORY && facts->place.reach != REACH_PACKAGE) ||
	    !index_add_text(paths, facts->path, NULL))
		return NULL;

	AUTO(free) char *by_name = variant_key_of(facts->path);
	AUTO(free) char *by_folder = key_with_folders(by_name ? by_name : facts->path, facts);
	if (!by_name && !by_folder)
		return NULL;
	file->variant_key = arena_string(arena, by_name);
	/* Sibling folders may be two installations, and then their files have different owners. */
	return memory_printf("%d %u %p %s", file->exclusion, facts->place.argument,
			     by_folder ? (const void *)facts->owner : NULL,
			     by_folder ? by_folder : by_name);
}

static void join(struct variant_set *set, struct stack_file *file)
{
	const struct profile *profile = &file->profile;

	*vec_push(&set->files) = file;
	file->set = set;
	set->exclusion = file->exclusion;
	if (!set->unread && !file->exclusion && is_unread(file))
		set->unread = file;
	set->has_kernels |= profile->has_kernels;
	set->device_code_size += file_device_code_size(file->file);
	if (profile->oldest_toolkit &&
	    (!set->oldest_toolkit || profile->oldest_toolkit < set->oldest_toolkit))
		set->oldest_toolkit = profile->oldest_toolkit;
	set->newest_toolkit = MAX(set->newest_toolkit, profile->newest_toolkit);
}

static void name_set(struct variant_set *set, struct arena *arena)
{
	const struct stack_file *first = set->files.at[0];
	const struct file *facts = first->file;
	bool share_a_folder = true;

	set->path = facts->path;
	vec_each(file, &set->files)
		share_a_folder &=
			(*file)->variant_key && same_text((*file)->variant_key, first->variant_key);
	if (set->exclusion == EXCLUSION_LOOSE_IMAGE) {
		set->path = set->inner_path = STRAY_NAME;
		return;
	}
	if (set->files.count > 1) {
		AUTO(free) char *key =
			share_a_folder ? NULL :
					 key_with_folders(first->variant_key ? first->variant_key :
									       facts->path,
							  facts);

		set->path = key ? arena_string(arena, key) : first->variant_key;
		vec_each(file, &set->files)
			(*file)->variant_key = set->path;
	}
	assert(set->path);
	set->inner_path =
		set->path + MIN((size_t)(file_inner_path(facts) - facts->path), strlen(set->path));
}

/* Files with kernels and files without make separate sets. One that was not read in full may be of
 * either, so it joins those with kernels if there are any. */
static char *set_key(const struct stack_file *file, const char *group,
		     const struct index *groups_with_kernels)
{
	bool is_with_kernels =
		file->profile.has_kernels ||
		(file->file->problems.count && index_find_text(groups_with_kernels, group, NULL));

	return memory_printf("%d %s", is_with_kernels || file->exclusion == EXCLUSION_LOOSE_IMAGE,
			     group);
}

void variants_group(struct stack *stack, struct arena *arena)
{
	SCOPED(index_deinit) struct index paths = { 0 };
	SCOPED(index_deinit) struct index groups_with_kernels = { 0 };
	SCOPED(index_deinit) struct index keys = { 0 };
	SCOPED(vec_deinit) VEC(struct variant_set *) sets_by_key = { 0 };
	AUTO(free) char **groups = memory_zeroed(stack->files.count + 1, sizeof(*groups));

	for (size_t i = 0; i < stack->files.count; i++) {
		struct stack_file *file = stack->files.at[i];

		if (file->exclusion != EXCLUSION_NO_CUDA)
			groups[i] = group_key(file, &paths, arena);
		if (groups[i] && file->profile.has_kernels)
			index_add_text(&groups_with_kernels, groups[i], NULL);
	}
	for (size_t i = 0; i < stack->files.count; i++) {
		struct stack_file *file = stack->files.at[i];
		struct variant_set *alone = NULL;

		if (file->exclusion == EXCLUSION_NO_CUDA)
			continue;

		AUTO(free) char *group = groups[i];
		AUTO(free) char *key = group ? set_key(file, group, &groups_with_kernels) : NULL;
		struct variant_set **set = key ? index_text_item(&keys, &sets_by_key, key) : &alone;
		if (!*set)
			*set = *vec_push(&stack->sets) = arena_zeroed(arena, 1, sizeof(**set));
		join(*set, file);
	}
	vec_each(set, &stack->sets)
		name_set(*set, arena);
}
