#include "fix/command.h"

#include <unistd.h>

#include "model/supplier.h"
#include "package/installer.h"
#include "package/torch.h"
#include "words/names.h"

/* These need no quotes in any shell. */
#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+=/:@,"
/* What paths, names, extras and version ranges are made of. A command is never suggested with
 * anything else. */
#define QUOTED_LETTERS PLAIN_LETTERS "*<>!~|[]() "

struct command {
	struct text text;
	const struct environment *environment; /* may be NULL */
	bool is_unsafe;
	struct arena *arena;
};

static void add_word(struct command *command, const char *word)
{
	text_join(&command->text, " ", word[strspn(word, PLAIN_LETTERS)] ? "'%s'" : "%s", word);
	command->is_unsafe |=
		!(is_alnum(*word) || *word == '/') || word[strspn(word, QUOTED_LETTERS)];
}

static void add_package_word(struct command *command, const char *word)
{
	command->is_unsafe |= !word || !is_alnum(*word) || strpbrk(word, "/:@");
	add_word(command, word ? word : "");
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

/* NULL if that is where the user is. */
static const char *folder_of_project(const struct package *like)
{
	AUTO(free) char *here = getcwd(NULL, 0);

	return same_text(here, like->project.folder) ? NULL : like->project.folder;
}

/* @words: the program, and what it is to do. pip is the environment's own where that has one. */
static void add_start(struct command *command, const struct installer *installer,
		      const struct package *like, const char *words)
{
	const char *place = installer->has_project ?
				    folder_of_project(like) :
				    prefix_of(command->environment, command->arena);

	if (command->text.size)
		text_printf(&command->text, " &&");
	if (place && skip_prefix(&words, "pip ")) {
		bool has_pip = environment_package(command->environment, "pip");

		if (!has_pip)
			text_join(&command->text, " ", "pip %s", installer->place);
		add_word(command, arena_printf(command->arena, "%s/bin/python", place));
		text_printf(&command->text, "%s %s", has_pip ? " -m pip" : "", words);
		return;
	}
	text_join(&command->text, " ", "%s", words);
	if (place) {
		text_printf(&command->text, " %s", installer->place);
		add_word(command, place);
	}
	if (installer->for_wheels && like->format == PACKAGE_WHEEL)
		text_printf(&command->text, " %s", installer->for_wheels);
}

static bool is_named_by(const edit_list *edits, const char *name)
{
	vec_each(edit, edits)
		if (edit->kind == EDIT_INSTALL &&
		    names_are_alike(requirement_parse(edit->text).name.text, name))
			return true;
	return false;
}

static bool depends_on_cuda(const struct package *package)
{
	vec_each(claim, &package->claims)
		if (claim->kind == CLAIM_REQUIRES &&
		    (same_text(claim->requirement->name.text, "cuda-version") ||
		     same_text(claim->requirement->name.text, "__cuda") ||
		     supplier_is_nvidias(claim->requirement->name.text)))
			return true;
	return false;
}

/* conda's solver would sooner remove a GPU package, or swap it for a build without CUDA, than
 * refuse. */
static void add_builds_that_stay(struct command *command, const edit_list *edits)
{
	for (size_t i = 0; command->environment && i < command->environment->packages.count; i++) {
		const struct package *package = command->environment->packages.at[i];

		if (package->format == PACKAGE_CONDA && package->name &&
		    !name_is_of_toolkit(package->name) && depends_on_cuda(package) &&
		    !is_named_by(edits, package->name))
			add_package_word(
				command,
				arena_printf(command->arena,
					     package->build && strstr(package->build, "cuda") ?
						     "%s=*=*cuda*" :
						     "%s",
					     package->name));
	}
}

static void add_installs(struct command *command, const struct installer *installer,
			 const edit_list *edits, const struct package *like)
{
	const char *build = NULL;
	bool are_all_torchs = true, names_builds = false;

	vec_each(edit, edits) {
		build = edit->kind == EDIT_INDEX ? edit->text : build;
		are_all_torchs &= edit->kind != EDIT_INSTALL ||
				  torch_has_builds_of(requirement_parse(edit->text).name.text);
		names_builds |=
			edit->kind == EDIT_INSTALL && requirement_parse(edit->text).build.text[0];
	}
	if (build && !installer->index) {
		add_start(command, installer, like, "poetry source add");
		text_printf(&command->text, " --priority explicit pytorch-%s " TORCH_INDEX "%s",
			    build, build);
		command->is_unsafe |= !are_all_torchs;
	}
	add_start(command, installer, like, installer->install);
	if (names_builds && !installer->has_project)
		text_printf(&command->text, " -c conda-forge");
	vec_each(edit, edits)
		if (edit->kind == EDIT_INSTALL)
			add_package_word(command, edit->text);
	if (like && like->format == PACKAGE_CONDA)
		add_builds_that_stay(command, edits);
	if (build && !installer->index)
		text_printf(&command->text, " --source pytorch-%s", build);
	else if (build)
		text_printf(&command->text, " %s" TORCH_INDEX "%s",
			    are_all_torchs && !installer->has_project ? "--index-url " :
									installer->index,
			    build);
}

/* No index that the installer knows by itself has a local version, such as 2.5.1+cu124. */
static void add_reinstall(struct command *command, const struct installer *installer,
			  const struct edit *edit)
{
	const char *release =
		edit->text ? edit->text : specification_of_release(edit->package, command->arena);

	add_start(command, installer, edit->package, installer->install);
	text_printf(&command->text, " %s", installer->reinstall);
	add_package_word(command, release);
	command->is_unsafe |= release && strchr(release, '+');
}

/* Puts the folders before those that LD_LIBRARY_PATH has. Those of an environment that is on no
 * disk lie below its site-packages. */
static void add_folders(struct command *command, const edit_list *edits)
{
	SCOPED(text_deinit) struct text path = { 0 };
	bool are_in_site = false;

	vec_each(edit, edits) {
		if (edit->kind != EDIT_ADD_FOLDER)
			continue;
		are_in_site |= *edit->text != '/';
		command->is_unsafe |=
			strchr(edit->text, ':') ||
			(are_in_site &&
			 (!is_alnum(*edit->text) || edit->text[strspn(edit->text, PLAIN_LETTERS)]));
		text_join(&path, ":", are_in_site ? "$site/%s" : "%s", edit->text);
	}
	if (are_in_site) {
		text_join(
			&command->text, " && ",
			"site=$(python -c 'import sysconfig; print(sysconfig.get_path(\"platlib\"))') && export LD_LIBRARY_PATH=\"%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"",
			path.data);
	} else if (path.size) {
		struct command word = { 0 };

		add_word(&word, path.data);
		command->is_unsafe |= word.is_unsafe;
		text_join(&command->text, " && ",
			  "export LD_LIBRARY_PATH=%s${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}",
			  word.text.data);
		text_deinit(&word.text);
	}
}

/* What only puts files back changes nothing that a project's tool would undo. */
static bool changes_releases(const edit_list *edits)
{
	vec_each(edit, edits)
		if (edit->kind == EDIT_INSTALL)
			return true;
	return false;
}

const char *command_of_edits(const edit_list *edits, const struct environment *environment,
			     struct arena *arena)
{
	struct command command = { .environment = environment, .arena = arena };
	bool has_installed = false;

	vec_each(edit, edits) {
		const struct installer *installer = installer_of(
			edit->package, edit->kind != EDIT_REINSTALL && changes_releases(edits));

		if (!installer) {
			command.is_unsafe = true;
		} else if (edit->kind == EDIT_INSTALL && !has_installed) {
			add_installs(&command, installer, edits, edit->package);
			has_installed = true;
		} else if (edit->kind == EDIT_REINSTALL) {
			add_reinstall(&command, installer, edit);
		} else if (edit->kind == EDIT_REMOVE) {
			add_start(&command, installer, edit->package, installer->remove);
			add_package_word(&command, edit->package->name);
		}
	}
	add_folders(&command, edits);
	const char *text = command.is_unsafe ? NULL : arena_string(arena, command.text.data);
	text_deinit(&command.text);
	return text;
}
