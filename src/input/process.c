#include "input/process.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/index.h"
#include "input/lines.h"

#define DELETED " (deleted)"

static bool same_file(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* The process may see another file under that name: in a container, or since an upgrade replaced
 * it. */
static void add_mapping(unsigned pid, const char *range, const char *path, struct root_list *roots)
{
	if (ends_with(path, DELETED)) {
		AUTO(free) char *kept =
			memory_printf("/proc/%u/map_files/%s", pid, range + strspn(range, "0"));

		if (!access(kept, R_OK))
			root_list_add(roots, kept, REACH_LOADED);
		else
			root_list_add(roots, path, REACH_LOADED)->problem =
				"the process has it mapped, but it was deleted or replaced since";
		return;
	}

	AUTO(free) char *theirs = memory_printf("/proc/%u/root%s", pid, path);
	struct stat status;
	if (stat(theirs, &status) || S_ISREG(status.st_mode))
		root_list_add(roots, same_file(path, theirs) ? path : theirs, REACH_LOADED);
}

struct error *process_add_files(unsigned pid, struct root_list *roots, const char **ret_libcuda)
{
	SCOPED(text_deinit) struct text maps = { 0 };
	SCOPED(index_deinit) struct index seen = { 0 };

	*ret_libcuda = NULL;
	TRY(error_at(text_read_file(label_printf("/proc/%u/maps", pid).text, 256 * MIB, &maps),
		     "/proc/%u/maps", pid));
	if (!maps.size)
		return error_new(ERROR_UNREADABLE,
				 "process %u maps nothing: it has ended, or is the kernel's", pid);
	/* RANGE PERMISSIONS OFFSET DEVICE INODE PATH */
	for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
		const char *range = strsep(&line, " "), *path = line ? strchr(line, '/') : NULL;

		/* Shared memory and scratch files are deleted as a matter of course, and hold no
		 * code. */
		if (!path || (ends_with(path, DELETED) && line[2] != 'x') ||
		    starts_with(path, "/memfd:") || starts_with(path, "/dev/zero") ||
		    !index_add(&seen, path, strlen(path), NULL))
			continue;
		if (starts_with(base_name(path), "libcuda.so"))
			*ret_libcuda = arena_string(&roots->arena, path);
		add_mapping(pid, range, path, roots);
	}
	return NULL;
}
