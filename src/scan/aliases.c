/*
 * A file is scanned once, however many names it has. Environments share files through links, and
 * each then gets a copy of the facts under its own path.
 */
#include "scan/assemble.h"
#include "scan/home.h"

#define MAX_ALIAS_DEPTH 40

/* A path leads to a file, or to another alias. */
struct named {
	struct file *file;
	const struct alias *alias;
};

struct names {
	struct inventory *inventory;
	struct homes homes;
	struct index paths;
	VEC(struct named) named;
	struct index copy_keys;
	VEC(struct file *) copies;
};

static struct file *file_behind(const struct names *names, const struct alias *alias)
{
	size_t number;

	for (int depth = 0;
	     depth < MAX_ALIAS_DEPTH && index_find_text(&names->paths, alias->target, &number);
	     depth++) {
		assert(number < names->named.count && names->named.at);
		if (names->named.at[number].file)
			return names->named.at[number].file;
		alias = names->named.at[number].alias;
	}
	return NULL;
}

static void resolve_alias(struct names *names, const struct alias *alias)
{
	struct file *file = file_behind(names, alias);

	if (!file || same_text(file->path, alias->path))
		return;

	struct home own = home_of(&names->homes, file->path, file->place, false),
		    other = home_of(&names->homes, alias->path, alias->place, false);
	bool is_elsewhere = own.prefix_size != other.prefix_size ||
			    strncmp(file->path, alias->path, own.prefix_size) != 0;
	/* A file that is named as well as loaded, or loaded by two programs, is still one file. */
	if (is_elsewhere && (alias->place.reach == REACH_DIRECTORY || other.kind >= HOME_PREFIX) &&
	    alias->place.reach != REACH_LOADED) {
		AUTO(free) char *key =
			memory_printf("%p %.*s", (void *)file, (int)other.prefix_size, alias->path);
		struct file **copy = index_text_item(&names->copy_keys, &names->copies, key);

		if (!*copy) {
			*copy = file_copy(file, alias->path);
			(*copy)->place = alias->place;
			*vec_push(&names->inventory->files) = *copy;
			return;
		}
		file = *copy;
	}
	*vec_push(&file->aliases) = arena_string(&file->arena, alias->path);
}

void aliases_resolve(struct inventory *inventory)
{
	struct names names = { inventory };

	homes_init(&names.homes, inventory);
	vec_each(file, &inventory->files)
		if (inventory->aliases.count && !(*file)->is_from_report)
			index_text_item(&names.paths, &names.named, (*file)->path)->file = *file;
	vec_each(alias, &inventory->aliases)
		index_text_item(&names.paths, &names.named, alias->path)->alias = alias;
	vec_each(alias, &inventory->aliases)
		resolve_alias(&names, alias);
	vec_each(file, &inventory->files)
		(*file)->rootfs =
			homes_rootfs(&names.homes, (*file)->path, (*file)->place.argument);
	vec_each(alias, &inventory->aliases)
		alias_deinit(alias);
	vec_deinit(&inventory->aliases);
	homes_deinit(&names.homes);
	index_deinit(&names.paths);
	index_deinit(&names.copy_keys);
	vec_deinit(&names.named);
	vec_deinit(&names.copies);
}
