#include "fix/command.h"

#include <unistd.h>

#include "base/path.h"

/* These need no quotes in any shell. */
#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+=/:@,"
/* What paths, names, extras and version ranges are made of. A command is never suggested with
 * anything else. */
#define QUOTED_LETTERS PLAIN_LETTERS "*<>!~|[]() "

static bool add_word(struct text *command, const char *word)
{
	text_join(command, " ", word[strspn(word, PLAIN_LETTERS)] ? "'%s'" : "%s", word);
	return (is_alnum(*word) || *word == '/') && !word[strspn(word, QUOTED_LETTERS)];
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

/* NULL unless the environment is a virtual or conda one that lies where its user is. The caller
 * frees it. */
static char *prefix_of(const struct environment *environment)
{
	if (!environment || environment->is_assembled || environment->platform.is_windows ||
	    !(environment->is_virtual || environment->is_conda) ||
	    !(environment->space.is_on_disk || environment->space.rootfs))
		return NULL;

	return whole_path(environment->path, environment->space);
}

static bool is_conda(struct installer installer)
{
	return installer.like && installer.like->format == PACKAGE_CONDA;
}

static bool is_uv(struct installer installer)
{
	return installer.like && same_text(installer.like->installer, "uv");
}

static bool add_start(struct text *command, struct installer installer, const char *verb)
{
	AUTO(free) char *prefix = prefix_of(installer.environment);

	if (is_conda(installer) || is_uv(installer)) {
		text_printf(command, "%s %s%s", is_uv(installer) ? "uv pip" : "conda", verb,
			    prefix ? " -p" : "");
		return !prefix || add_word(command, prefix);
	}

	AUTO(free) char *python = prefix ? memory_printf("%s/bin/python", prefix) : NULL;
	bool has_pip = python && environment_package(installer.environment, "pip");

	if (!has_pip)
		text_printf(command, "pip%s", python ? " --python" : "");

	bool is_safe = !python || add_word(command, python);

	text_printf(command, "%s %s", has_pip ? " -m pip" : "", verb);
	return is_safe && (!installer.like || installer.like->format == PACKAGE_WHEEL);
}

static const char *finish(struct text *command, bool is_safe, const name_list *words,
			  struct arena *arena)
{
	vec_each(word, words)
		is_safe &= *word && is_alnum(**word) && !strpbrk(*word, "/:@") &&
			   add_word(command, *word);
	return is_safe ? arena_string(arena, command->data) : NULL;
}

const char *command_install(struct installer installer, enum install_mode mode,
			    const name_list *specifications, struct arena *arena)
{
	SCOPED(text_deinit) struct text command = { 0 };
	bool is_safe = add_start(&command, installer, "install");

	if (mode == INSTALL_AGAIN)
		text_printf(&command, is_conda(installer) ? " --force-reinstall" :
							    " --force-reinstall --no-deps");
	return finish(&command, is_safe, specifications, arena);
}

const char *command_install_from_pytorch(struct installer installer, const char *build,
					 const name_list *specifications, struct arena *arena)
{
	const char *command = command_install(installer, INSTALL_PLAIN, specifications, arena);

	return command ? arena_printf(arena, "%s --index-url https://download.pytorch.org/whl/%s",
				      command, build) :
			 NULL;
}

const char *command_uninstall(struct installer installer, const name_list *names,
			      struct arena *arena)
{
	SCOPED(text_deinit) struct text command = { 0 };
	bool is_safe = add_start(&command, installer, is_conda(installer) ? "remove" : "uninstall");

	if (!is_uv(installer))
		text_printf(&command, is_conda(installer) ? " --force" : " -y");
	return finish(&command, is_safe, names, arena);
}

const char *command_add_to_path(const char *folders, struct arena *arena)
{
	SCOPED(text_deinit) struct text word = { 0 };

	if (!add_word(&word, folders) || *folders != '/')
		return NULL;
	return arena_printf(arena, "export LD_LIBRARY_PATH=%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}",
			    word.data);
}

const char *command_add_site_folders(const char *folders, struct arena *arena)
{
	AUTO(free) char *copy = memory_string(folders);
	SCOPED(text_deinit) struct text path = { 0 };

	for (char *rest = copy, *folder; (folder = strsep(&rest, ":"));) {
		if (!is_alnum(*folder) || folder[strspn(folder, PLAIN_LETTERS)])
			return NULL;
		text_join(&path, ":", "$site/%s", folder);
	}
	return arena_printf(
		arena,
		"site=$(python -c 'import sysconfig; print(sysconfig.get_path(\"platlib\"))') && export LD_LIBRARY_PATH=\"%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"",
		text_string(&path));
}

const char *command_then(const char *first, const char *second, struct arena *arena)
{
	return first && second ? arena_printf(arena, "%s && %s", first, second) : NULL;
}

const char *specification_of_release(const struct package *package, struct arena *arena)
{
	if (!package->version)
		return package->name;
	return arena_printf(arena, package->format == PACKAGE_CONDA ? "%s=%s" : "%s==%s",
			    package->name, package->version);
}
