#include "scan/deps.h"

#include <elf.h>

#include "base/index.h"
#include "cuda/library.h"
#include "host/host.h"

#define LOADER_CACHE "/etc/ld.so.cache"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_HEADER_SIZE 48
#define CACHE_ENTRY_SIZE 24
#define NO_LOADER SIZE_MAX

struct object {
	const char *path;
	size_t loader; /* the object that needed it first */
	struct linkage_info linkage;
};

/* One program's libraries, in the breadth-first order in which they load. */
struct closure {
	struct root_list *roots;
	struct reader cache;
	VEC(struct object) objects;
	struct index names; /* that are loaded, or known to be missing */
};

/* The loader passes over a library for another machine. */
static bool try_path(struct closure *closure, const char *path, size_t loader)
{
	AUTO(source_free) struct source *source = NULL;
	struct object object = { .loader = loader };
	const struct linkage_info *first =
		closure->objects.count ? &closure->objects.at[0].linkage : &object.linkage;

	if (!succeeded(source_open(path, &source)))
		return false;

	/* A damaged library is found all the same, and the scan then says what is wrong with it. */
	bool sound = succeeded(host_read_elf_linkage(source, &object.linkage));
	if (sound ? object.linkage.elf_machine != first->elf_machine ||
			    object.linkage.elf_class != first->elf_class :
		    loader == NO_LOADER) {
		linkage_info_deinit(&object.linkage);
		return false;
	}
	object.path = loader == NO_LOADER ? path :
					    root_list_add(closure->roots, path, REACH_LOADED)->path;
	if (object.linkage.soname)
		index_add(&closure->names, object.linkage.soname, strlen(object.linkage.soname),
			  NULL);
	*vec_push(&closure->objects) = object;
	return true;
}

static char *expand_origin(const char *folder, const struct object *owner)
{
	struct text expanded = { 0 };
	/* A program's $ORIGIN follows links, being /proc/self/exe; a library's is where it was
	 * found. */
	AUTO(free) char *real = owner->loader == NO_LOADER && owner->linkage.is_program ?
					realpath(owner->path, NULL) :
					NULL;
	const char *path = real ? real : owner->path, *slash = strrchr(path, '/');

	while (*folder) {
		if (skip_prefix(&folder, "$ORIGIN") || skip_prefix(&folder, "${ORIGIN}"))
			text_printf(&expanded, "%.*s", slash ? (int)(slash - path) : 1,
				    slash ? path : ".");
		else
			text_add(&expanded, folder++, 1);
	}
	return expanded.data ? expanded.data : memory_string(".");
}

static bool try_folders(struct closure *closure, const char *folders, size_t owner,
			const char *name, size_t loader)
{
	AUTO(free) char *copy = folders && *folders ? memory_string(folders) : NULL;

	for (char *rest = copy, *folder; (folder = strsep(&rest, ":;"));) {
		AUTO(free) char *expanded = expand_origin(folder, &closure->objects.at[owner]);
		AUTO(free) char *path = memory_printf("%s/%s", expanded, name);

		if (try_path(closure, path, loader))
			return true;
	}
	return false;
}

/* Entries are {u32 flags, u32 name, u32 path, ...}, with offsets from the header. */
static bool try_cache(struct closure *closure, const char *name, size_t loader)
{
	struct reader cache = closure->cache;

	for (size_t i = 0; i < MIN(reader_u32(cache, 20), cache.size / CACHE_ENTRY_SIZE); i++) {
		struct reader entry = reader_from(cache, CACHE_HEADER_SIZE + i * CACHE_ENTRY_SIZE);

		if (reader_equals(reader_string(cache, reader_u32(entry, 4)), name) &&
		    try_path(closure,
			     reader_copy(reader_string(cache, reader_u32(entry, 8)),
					 &closure->roots->arena),
			     loader))
			return true;
	}
	return false;
}

static bool find_library(struct closure *closure, const char *name, size_t loader)
{
	const char *runpath = closure->objects.at[loader].linkage.runpath;

	if (strchr(name, '/')) {
		AUTO(free) char *path = expand_origin(name, &closure->objects.at[loader]);

		return try_path(closure, path, loader);
	}
	for (size_t at = loader; !runpath && at != NO_LOADER; at = closure->objects.at[at].loader)
		if (!closure->objects.at[at].linkage.runpath &&
		    try_folders(closure, closure->objects.at[at].linkage.rpath, at, name, loader))
			return true;
	return try_folders(closure, getenv("LD_LIBRARY_PATH"), 0, name, loader) ||
	       try_folders(closure, runpath, loader, name, loader) ||
	       try_cache(closure, name, loader) ||
	       try_folders(closure, "/lib64:/usr/lib64:/lib:/usr/lib", loader, name, loader);
}

/* These come with the driver, so a build machine lacks them, and they hold none of the program's
 * code. */
static bool is_driver_library(const char *name)
{
	const struct nvidia_library *library = library_name_parse(name).library;

	return library && library->role == ROLE_DRIVER;
}

static void follow(struct closure *closure, struct index *missing, struct deps_summary *summary)
{
	struct root_list *roots = closure->roots;

	for (size_t i = 0; i < MIN(closure->objects.count, MAX_NEEDED_LIBRARIES); i++) {
		for (size_t j = 0; j < closure->objects.at[i].linkage.needed.count; j++) {
			const char *name = closure->objects.at[i].linkage.needed.at[j];

			if (!index_add(&closure->names, name, strlen(name), NULL) ||
			    find_library(closure, name, i))
				continue;
			if (is_driver_library(name))
				summary->driver_library = arena_string(&roots->arena, name);
			else if (index_add(missing, name, strlen(name), NULL))
				root_list_add(roots, name, REACH_LOADED)->problem = arena_printf(
					&roots->arena,
					"not found, though %s needs it; LD_LIBRARY_PATH can say where it is",
					closure->objects.at[i].path);
		}
	}
}

struct deps_summary deps_add(struct root_list *roots)
{
	AUTO(source_free) struct source *cache_file = NULL;
	SCOPED(index_deinit) struct index missing = { 0 };
	SCOPED(window_deinit) struct window window = { 0 };
	struct deps_summary summary = { 0 };
	struct reader cache = reader_of("", 0);

	if (succeeded(source_open(LOADER_CACHE, &cache_file))) {
		window.source = cache_file;
		error_free(window_peek(&window, 0, 64 * MIB, &cache));
		cache = reader_from(cache, reader_find_literal(cache, 0, CACHE_MAGIC));
	}
	for (size_t i = 0, count = roots->roots.count; i < count; i++) {
		struct closure closure = { .roots = roots, .cache = cache };

		summary.programs += try_path(&closure, roots->roots.at[i].path, NO_LOADER);
		follow(&closure, &missing, &summary);
		vec_each(object, &closure.objects)
			linkage_info_deinit(&object->linkage);
		vec_deinit(&closure.objects);
		index_deinit(&closure.names);
	}
	return summary;
}
