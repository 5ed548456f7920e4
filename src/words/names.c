#include "words/names.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"

#define LONGEST_NAME 60

/* The ending of @path that has one part more than @ending; the whole path if there is no more. */
static const char *longer_ending(const char *path, const char *ending)
{
	if (ending > path)
		ending--;
	while (ending > path && ending[-1] != '/' && ending[-1] != '!')
		ending--;
	return ending;
}

/* "gromacs" of "gromacs/2024/lib/libgromacs.so", below the folder that was given; empty if the file
 * lies in no such module. */
static struct label module_of(const struct file *file)
{
	const char *inner = file_inner_path(file), *slash = strchr(inner, '/');

	if (file->owner || file->rootfs || file->place.reach != REACH_DIRECTORY || !slash ||
	    !strchr(slash + 1, '/'))
		return (struct label){ 0 };
	return label_of(inner, MIN((size_t)(slash - inner), LONGEST_NAME / 2));
}

static bool has_several_modules(const struct stacks *stacks)
{
	struct label first = { 0 };

	vec_each(file, &stacks->files) {
		struct label module = file->set ? module_of(file->file) : (struct label){ 0 };

		if (first.text[0] && module.text[0] && !same_text(first.text, module.text))
			return true;
		first = first.text[0] ? first : module;
	}
	return false;
}

void naming_init(struct naming *naming, const struct stacks *stacks, bool is_verbose)
{
	*naming = (struct naming){ .most_named = is_verbose ? SIZE_MAX : MOST_NAMED,
				   .names_modules = has_several_modules(stacks),
				   .is_verbose = is_verbose,
				   .is_for_builder = stacks->options.for_builder };
	vec_each(file, &stacks->files) {
		const char *path = file->file->path, *ending = base_name(path);

		if (!file->set && !file->library)
			continue;
		for (; ending > path; ending = longer_ending(path, ending))
			++*index_text_item(&naming->endings, &naming->uses, ending);
		++*index_text_item(&naming->endings, &naming->uses, path);
	}
}

void naming_deinit(struct naming *naming)
{
	index_deinit(&naming->endings);
	vec_deinit(&naming->uses);
}

struct phrase name_of_file(const struct naming *naming, const struct file *file)
{
	const char *ending = base_name(file->path);
	size_t number;

	while (ending > file->path && index_find_text(&naming->endings, ending, &number) &&
	       naming->uses.at[number] > 1)
		ending = longer_ending(file->path, ending);
	if (naming->names_modules && module_of(file).text[0] && ending > file_inner_path(file))
		return phrase_printf("%s/.../%s", module_of(file).text,
				     words_tail(ending, LONGEST_NAME).text);
	if (naming->is_verbose || strlen(ending) <= LONGEST_NAME)
		return words_tail(ending, SIZE_MAX);
	if (ending == base_name(ending))
		return words_head(ending, LONGEST_NAME);
	/* The first folder is the one that differs. */
	return phrase_printf("%.*s/.../%s", (int)MIN(strcspn(ending, "/!"), LONGEST_NAME / 2),
			     ending, words_head(base_name(ending), LONGEST_NAME / 2).text);
}

struct phrase name_of_package(const struct package *package)
{
	if (!package->name)
		return words_tail(base_name(package->path), LONGEST_NAME);
	if (!package->version)
		return words_head(package->name, LONGEST_NAME);
	return phrase_printf("%s %s", words_head(package->name, LONGEST_NAME).text,
			     words_head(package->version, LONGEST_NAME / 2).text);
}

struct phrase name_of_owner(const struct naming *naming, const struct file *file)
{
	return file->owner ? name_of_package(file->owner) : name_of_file(naming, file);
}

struct phrase name_of_stack_package(const struct naming *naming,
				    const struct stack_package *package)
{
	const struct variant_set *set = package->sets.at[0];

	if (package->package)
		return name_of_package(package->package);
	if (set->files.count > 1)
		return words_tail(base_name(set->path), LONGEST_NAME);
	return name_of_file(naming, set->files.at[0]->file);
}

void add_names(struct text *text, const struct naming *naming, const name_list *names, size_t total,
	       const char *noun)
{
	size_t shown = MIN(names->count, naming->most_named);

	for (size_t i = 0; i < shown; i++) {
		if (i)
			text_printf(text, i + 1 == total ? " and " : ", ");
		text_printf(text, "%s",
			    naming->is_verbose ? names->at[i] :
						 words_head(names->at[i], LONGEST_NAME).text);
	}
	if (total > shown)
		text_printf(text, " and %s more %s%s", words_count(total - shown).text, noun,
			    plural(total - shown));
}

static char *whole_path(const char *path, struct path_space space)
{
	AUTO(free) char *here = space.is_on_disk && *path != '/' ? getcwd(NULL, 0) : NULL;
	AUTO(free) char *joined =
		space.rootfs ?
			memory_printf("/%s", path + MIN(strlen(space.rootfs->path), strlen(path))) :
			memory_printf("%s%s%s", here ? here : "", here ? "/" : "", path);
	char *folder = path_as_folder(joined);

	if (strlen(folder) > 1)
		folder[strlen(folder) - 1] = '\0';
	return folder;
}

const char *path_as_typed(const char *folder, struct path_space space, struct arena *arena)
{
	AUTO(free) char *typed = whole_path(folder, space);

	return arena_string(arena, typed);
}

const char *folder_as_typed(const struct file *file, struct arena *arena)
{
	AUTO(free) char *folder = path_folder(file->path);

	return path_as_typed(
		folder,
		(struct path_space){ .rootfs = file->rootfs, .is_on_disk = !file->is_from_report },
		arena);
}
