#include "fix/command.h"

#include <stdlib.h>
#include <string.h>

#include "words/names.h"

/* These need no quotes in any shell. */
#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+=/:@,"
/* What paths, names, extras and version ranges are made of. A command is never suggested with
 * anything else. */
#define QUOTED_LETTERS PLAIN_LETTERS "*<>!~|[]() "

/* Who is to be asked: the installer that brought `like`, in `environment`. Either may be NULL. */
struct installer {
	const struct environment *environment;
	const struct package *like;
};

static bool add_word(struct text *command, const char *word)
{
	text_join(command, " ", word[strspn(word, PLAIN_LETTERS)] ? "'%s'" : "%s", word);
	return (is_alnum(*word) || *word == '/') && !word[strspn(word, QUOTED_LETTERS)];
}

/* NULL unless the environment is a virtual or conda one that lies where its user is. */
static const char *prefix_of(const struct environment *environment, struct arena *arena)
{
	if (!environment || environment->is_assembled || environment->platform.is_windows ||
	    !(environment->is_virtual || environment->is_conda) ||
	    !(environment->space.is_on_disk || environment->space.rootfs))
		return NULL;

	return path_as_typed(environment->path, environment->space, arena);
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
	SCOPED(arena_deinit) struct arena arena = { 0 };
	const char *prefix = prefix_of(installer.environment, &arena);

	if (is_conda(installer) || is_uv(installer)) {
		text_join(command, " && ", "%s %s%s", is_uv(installer) ? "uv pip" : "conda", verb,
			  prefix ? " -p" : "");
		return !prefix || add_word(command, prefix);
	}

	AUTO(free) char *python = prefix ? memory_printf("%s/bin/python", prefix) : NULL;
	bool has_pip = python && environment_package(installer.environment, "pip");

	if (command->size)
		text_printf(command, " &&");
	if (!has_pip)
		text_join(command, " ", "pip%s", python ? " --python" : "");

	bool is_safe = !python || add_word(command, python);

	text_printf(command, "%s %s", has_pip ? " -m pip" : "", verb);
	return is_safe && (!installer.like || installer.like->format == PACKAGE_WHEEL);
}

static bool add_package_word(struct text *command, const char *word)
{
	return word && is_alnum(*word) && !strpbrk(word, "/:@") && add_word(command, word);
}

static bool add_removal(struct text *command, struct installer installer)
{
	bool is_safe = add_start(command, installer, is_conda(installer) ? "remove" : "uninstall");

	if (!is_uv(installer))
		text_printf(command, is_conda(installer) ? " --force" : " -y");
	return is_safe && add_package_word(command, installer.like->name);
}

/* No index that the installer knows by itself has a local version, such as 2.5.1+cu124. */
static bool add_reinstall(struct text *command, struct installer installer, const struct edit *edit,
			  struct arena *arena)
{
	const char *release =
		edit->text ? edit->text : specification_of_release(edit->package, arena);
	bool is_safe = add_start(command, installer, "install");

	text_printf(command,
		    is_conda(installer) ? " --force-reinstall" : " --force-reinstall --no-deps");
	return is_safe && add_package_word(command, release) && !strchr(release, '+');
}

/* Puts the folders before those that LD_LIBRARY_PATH has. Those of an environment that is on no
 * disk lie below its site-packages. */
static bool add_folders(struct text *command, const edit_list *edits)
{
	SCOPED(text_deinit) struct text path = { 0 };
	bool is_safe = true, are_in_site = false;

	vec_each(edit, edits) {
		if (edit->kind != EDIT_ADD_FOLDER)
			continue;
		are_in_site |= *edit->text != '/';
		is_safe &= !strchr(edit->text, ':') &&
			   (!are_in_site || (is_alnum(*edit->text) &&
					     !edit->text[strspn(edit->text, PLAIN_LETTERS)]));
		text_join(&path, ":", are_in_site ? "$site/%s" : "%s", edit->text);
	}
	if (are_in_site) {
		text_join(
			command, " && ",
			"site=$(python -c 'import sysconfig; print(sysconfig.get_path(\"platlib\"))') && export LD_LIBRARY_PATH=\"%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"",
			path.data);
	} else if (path.size) {
		SCOPED(text_deinit) struct text word = { 0 };

		is_safe &= add_word(&word, path.data);
		text_join(command, " && ",
			  "export LD_LIBRARY_PATH=%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}",
			  word.data);
	}
	return is_safe;
}

const char *command_of_edits(const edit_list *edits, const struct environment *environment,
			     struct arena *arena)
{
	SCOPED(text_deinit) struct text command = { 0 };
	bool is_safe = true;

	vec_each(edit, edits) {
		const struct installer installer = { environment, edit->package };

		if (edit->kind == EDIT_INSTALL &&
		    (edit == edits->at || edit[-1].kind != EDIT_INSTALL))
			is_safe &= add_start(&command, installer, "install");
		if (edit->kind == EDIT_INSTALL)
			is_safe &= add_package_word(&command, edit->text);
		else if (edit->kind == EDIT_REINSTALL)
			is_safe &= add_reinstall(&command, installer, edit, arena);
		else if (edit->kind == EDIT_REMOVE)
			is_safe &= add_removal(&command, installer);
		else if (edit->kind == EDIT_INDEX)
			text_printf(&command, " --index-url https://download.pytorch.org/whl/%s",
				    edit->text);
	}
	return add_folders(&command, edits) && is_safe ? arena_string(arena, command.data) : NULL;
}
