#include "loader/disk.h"

#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/path.h"
#include "input/lines.h"
#include "scan/tree.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_HEADER_SIZE 48
#define CACHE_ENTRY_SIZE 24
#define MAX_SETTINGS_SIZE (64 * MIB)
#define NOWHERE "(nowhere)/"

/* Under a root other than "/", an absolute link starts at that root. The caller frees the result.
 */
static char *within_root(const struct disk *disk, const char *path)
{
	size_t root_size = disk->root ? strlen(disk->root) : 0;
	char *resolved = memory_string(path), target[PATH_MAX];

	if (!root_size || !path_is_within(path, disk->root))
		return resolved;
	for (size_t at = root_size + 1, links = 0;
	     at < strlen(resolved) && links < MAX_LINK_DEPTH;) {
		size_t end = at + strcspn(resolved + at, "/");
		AUTO(free) char *step = memory_printf("%.*s", (int)end, resolved);
		ssize_t size = readlink(step, target, sizeof(target));

		if (size <= 0) {
			at = end + 1;
			continue;
		}

		AUTO(free) char *before = resolved;
		at = *target == '/' ? root_size : at;
		resolved = memory_printf("%.*s%.*s%s", (int)at, before, (int)size, target,
					 before + end);
		at += *target == '/';
		links++;
	}
	return resolved;
}

static bool identify(const struct disk *disk, const char *folder, uint64_t ret_inode[2])
{
	AUTO(free) char *path = within_root(disk, *folder ? folder : ".");
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return false;
	ret_inode[0] = status.st_dev;
	ret_inode[1] = status.st_ino;
	return true;
}

/* A folder goes by the spelling under which it was met first, so the user's own paths stay. */
static const char *name_folder(struct disk *disk, const char *spelling, const char *plain)
{
	uint64_t inode[2], plain_inode[2];
	bool plain_exists = identify(disk, plain, plain_inode);

	if (!identify(disk, spelling, inode))
		return plain_exists ? NOWHERE : plain;

	const char **name = index_item(&disk->folder_inodes, &disk->folders, inode, sizeof(inode));
	if (!*name && plain_exists && !memcmp(inode, plain_inode, sizeof(inode)))
		*name = arena_string(&disk->arena, plain);
	if (!*name) {
		AUTO(free) char *real = realpath(spelling, NULL);

		*name = arena_printf(&disk->arena, "%s/", real ? real : spelling);
	}
	return *name;
}

char *disk_folder(struct disk *disk, unsigned space, const char *spelling)
{
	AUTO(free) char *plain = path_as_folder(spelling);
	const char *name = name_folder(disk, spelling, plain);
	struct system *system = inventory_system(disk->inventory, space);

	if (system && !same_text(name, plain))
		*vec_push(&system->folder_links) =
			(struct folder_link){ arena_string(&system->arena, spelling),
					      arena_string(&system->arena, name) };
	return memory_string(name);
}

static bool is_cached(const struct disk *disk, const char *folder, const char *name)
{
	uint64_t inode[2] = { 0 };

	identify(disk, folder, inode);

	AUTO(free) char *key =
		memory_printf("%" PRIu64 " %" PRIu64 " %s", inode[0], inode[1], name);
	return !disk->cached.keys.count || index_find_text(&disk->cached, key, NULL);
}

const struct file *disk_read(struct disk *disk, unsigned space, const char *folder,
			     const char *name, bool must_be_cached)
{
	struct item item = { .path = memory_printf("%s%s", folder, name),
			     .content = CONTENT_ELF,
			     .place = { .reach = REACH_LOADED,
					.argument = space ? space - 1 : 0,
					.is_supplier = true } };
	AUTO(free) char *real = within_root(disk, item.path);
	struct workers workers = WORKERS(workers_allowed(disk->options->jobs));
	struct file *file = NULL;
	struct stat status;

	item.place.root_size = strlen(item.path);
	if (!stat(real, &status) && S_ISREG(status.st_mode) &&
	    (!must_be_cached || is_cached(disk, folder, name))) {
		item.error = source_open(real, &item.bytes.source);
		workers.idle--;
		file = *vec_push(&disk->inventory->files) =
			scan_item(&item, disk->options, &workers);
		file->is_from_report = space;
		file_release_bytes(file);
	}
	item_deinit(&item);
	return file;
}

static void add_folder(struct system *system, const char *folder, size_t size)
{
	AUTO(free) char *copy = memory_printf("%.*s", (int)size, folder);

	if (name_index(system->folders.at, system->folders.count, copy) < 0)
		*vec_push(&system->folders) = arena_string(&system->arena, copy);
}

static void read_below_root(const struct disk *disk, const struct system *system, const char *path,
			    struct text *ret)
{
	AUTO(free) char *whole = memory_printf("%s%s", system->root, path);
	AUTO(free) char *real = within_root(disk, whole);
	AUTO(source_free) struct source *source = NULL;
	struct reader bytes;

	if (!succeeded(source_open(real, &source)))
		return;

	SCOPED(window_deinit) struct window window = { .source = source };
	if (succeeded(window_peek(&window, 0, MAX_SETTINGS_SIZE, &bytes)))
		text_add(ret, bytes.data, bytes.size);
}

/* Entries are {u32 flags, u32 name, u32 path, ...}, with offsets from the header. */
static void read_cache(struct disk *disk, struct system *system)
{
	SCOPED(text_deinit) struct text text = { 0 };

	read_below_root(disk, system, "/etc/ld.so.cache", &text);

	struct reader cache = reader_of(text_string(&text), text.size);
	cache = reader_from(cache, reader_find_literal(cache, 0, CACHE_MAGIC));
	AUTO(free) char *folder = NULL;
	uint64_t inode[2] = { 0 };
	for (size_t i = 0; i < MIN(reader_u32(cache, 20), cache.size / CACHE_ENTRY_SIZE); i++) {
		struct reader entry = reader_from(cache, CACHE_HEADER_SIZE + i * CACHE_ENTRY_SIZE);
		struct reader listed = reader_string(cache, reader_u32(entry, 8));
		AUTO(free) char *path = memory_printf("%s%.*s", system->root, (int)listed.size,
						      listed.size ? (const char *)listed.data : "");
		AUTO(free) char *own_folder = path_folder(path);

		if (reader_u8(listed, 0) != '/')
			continue;
		if (!same_text(folder, own_folder)) {
			add_folder(system, path + strlen(system->root),
				   path_folder_size(path + strlen(system->root)));
			identify(disk, own_folder, inode);
			free(folder);
			folder = TAKE(own_folder);
		}

		AUTO(free) char *key = memory_printf("%" PRIu64 " %" PRIu64 " %s", inode[0],
						     inode[1], base_name(path));
		index_add_text(&disk->cached, key, NULL);
	}
}

static void read_settings(const struct disk *disk, struct system *system, const char *path,
			  bool may_include) // NOLINT(misc-no-recursion)
{
	SCOPED(text_deinit) struct text text = { 0 };

	read_below_root(disk, system, path, &text);
	for (char *rest = text.data, *line; (line = text_next_line(&rest));) {
		const char *words = trim(strsep(&line, "#"));
		glob_t found;

		if (*words == '/')
			add_folder(system, words, strlen(words));
		if (!may_include || !skip_prefix(&words, "include"))
			continue;
		words = skip_spaces(words);

		AUTO(free) char *pattern =
			memory_printf("%s%s%s", system->root, *words == '/' ? "" : "/etc/", words);
		if (glob(pattern, 0, NULL, &found))
			continue;
		for (size_t i = 0; i < found.gl_pathc; i++)
			read_settings(disk, system, found.gl_pathv[i] + strlen(system->root),
				      false);
		globfree(&found);
	}
}

struct error *disk_read_system(struct disk *disk, const char *root, struct system *system)
{
	AUTO(free) char *folder = path_as_folder(root);
	uint64_t inode[2];

	if (!identify(disk, root, inode))
		return error_new(
			ERROR_USAGE,
			"it takes \"none\" or a machine's root folder, such as /; \"%.200s\" is neither",
			root);
	system->kind = SYSTEM_ROOT;
	system->root = *folder ? arena_text(&system->arena, folder, strlen(folder) - 1) : ".";
	system->folders.count = 0;
	disk->root = system->root;
	read_settings(disk, system, "/etc/ld.so.conf", true);
	read_cache(disk, system);
	system_add_default_folders(system);
	return NULL;
}

void disk_deinit(struct disk *disk)
{
	index_deinit(&disk->cached);
	index_deinit(&disk->folder_inodes);
	vec_deinit(&disk->folders);
	arena_deinit(&disk->arena);
}
