/* The pip or conda command that fixes a fault of the links, where the metadata tells. */
#include "base/path.h"
#include "stack/internal.h"
#include "stack/supplier.h"

/* What names, extras and version ranges are made of. A command is never suggested with anything
 * else. */
#define SPECIFICATION_LETTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+*,<>=!~|[] "

static bool is_safe(const char *text)
{
	return is_alnum(*text) && !text[strspn(text, SPECIFICATION_LETTERS)];
}

static const char *command_for(enum package_format format, const char *pip_options,
			       const char *specification, struct arena *arena)
{
	if (!is_safe(specification) || (format != PACKAGE_WHEEL && format != PACKAGE_CONDA))
		return NULL;
	if (format == PACKAGE_CONDA)
		return arena_printf(arena, "conda install '%s'", specification);
	return arena_printf(arena, "pip install %s'%s'", pip_options, specification);
}

/* Of cuda-toolkit's many extras, only the one for this library. */
static const char *specification_of(const struct link_fault *fault, struct arena *arena)
{
	struct requirement requirement = requirement_parse(fault->requirement);
	const char *patterns = fault->library ? fault->library->patterns : "";
	struct label extra = label_printf("%.*s", (int)strcspn(patterns, "|"), patterns);

	if (fault->library && requirement.extras.text[0]) {
		if (!requirement_has_extra(&requirement, extra.text) && fault->library->wheel)
			extra = label_printf("%s", fault->library->wheel);
		for (char *at = extra.text; *at; at++)
			*at = (char)to_lower(*at);
		return arena_printf(arena, "%s[%s]%s", requirement.name.text, extra.text,
				    requirement.versions.text);
	}
	return arena_printf(
		arena, "%s%s%s", requirement.name.text,
		fault->required_by->format == PACKAGE_CONDA && requirement.versions.text[0] ? " " :
											      "",
		requirement.versions.text);
}

static void add_install(fix_list *fixes, enum package_format format, const char *pip_options,
			const char *specification, struct arena *arena)
{
	*vec_push(fixes) =
		(struct fix){ FIX_INSTALL, .subject = specification,
			      .command = command_for(format, pip_options, specification, arena) };
}

/* pip takes a requirement for met if the package is there, even one that has lost the file. */
static void add_required(const struct link_fault *fault, fix_list *fixes, struct arena *arena)
{
	struct requirement requirement = requirement_parse(fault->requirement);
	const char *options = "";

	if (fault->supplier_is_installed && !fault->supplier)
		options = "--force-reinstall --no-deps ";
	else if (fault->supplier && !starts_with(requirement.versions.text, "=="))
		options = "--upgrade ";
	if (requirement.extras.text[0] && starts_with(options, "--force"))
		options = "--force-reinstall ";
	add_install(fixes, fault->required_by->format, options, specification_of(fault, arena),
		    arena);
}

static void fix_symbol(const struct link_fault *fault, fix_list *fixes, struct arena *arena)
{
	const struct file *supplier = fault->supplier;
	const char *path =
		supplier->rootfs ? supplier->path + strlen(supplier->rootfs->path) : supplier->path;

	if (fault->is_on_library_path)
		*vec_push(fixes) =
			(struct fix){ FIX_LEAVE_OFF_PATH,
				      .subject = arena_printf(arena, "%s%.*s",
							      supplier->rootfs ? "/" : "",
							      (int)path_folder_size(path), path) };
	if (fault->is_on_library_path && (fault->hidden || !fault->requirement))
		return;
	if (fault->requirement)
		add_required(fault, fixes, arena);
	else if (supplier->owner && supplier->owner->format == PACKAGE_CONDA)
		add_install(fixes, PACKAGE_CONDA, "",
			    arena_printf(arena, "%s >%s", supplier->owner->name,
					 supplier->owner->version),
			    arena);
	else if (supplier->owner && supplier->owner->name)
		add_install(fixes, supplier->owner->format, "--upgrade ", supplier->owner->name,
			    arena);
	else
		*vec_push(fixes) =
			(struct fix){ FIX_INSTALL, .subject = arena_printf(arena, "a newer %s",
									   fault->library->title) };
}

static void fix_major(const struct link_fault *fault, fix_list *fixes, struct arena *arena)
{
	struct library_name need = library_name_parse(fault->need),
			    there = file_library_name(fault->supplier);
	const struct package *owner = fault->supplier->owner;
	unsigned cuda = library_cuda_major(&there), needed_cuda = library_cuda_major(&need);

	if (cuda)
		*vec_push(fixes) = (struct fix){ FIX_BUILD_FOR_DRIVER, VERSION(cuda, 0),
						 release_at_most(VERSION(cuda, 99))->cuda,
						 .is_for_builder = !fault->file->file->owner };
	if (owner && owner->name && !fault->library->sonames[1])
		add_install(fixes, owner->format, "",
			    arena_printf(arena, "%s%s%u.*", owner->name,
					 owner->format == PACKAGE_CONDA ? " " : "==", need.major),
			    arena);
	else if (owner && owner->format == PACKAGE_WHEEL && fault->library->wheel && needed_cuda &&
		 needed_cuda < 13)
		add_install(
			fixes, PACKAGE_WHEEL, "",
			arena_printf(arena, "nvidia-%s-cu%u", fault->library->wheel, needed_cuda),
			arena);
	else
		*vec_push(fixes) =
			(struct fix){ FIX_INSTALL,
				      .subject = arena_printf(arena, "the %s that has %s",
							      fault->library->title, fault->need) };
}

/* Uninstalling either deletes the file, so the other must be installed again. */
static void fix_clash(const struct link_fault *fault, fix_list *fixes, struct arena *arena)
{
	const struct package *first = fault->supplier->owner,
			     *second = fault->supplier->second_owner;
	struct fix fix = { FIX_REINSTALL, .subject = first->name };

	if (first->format == PACKAGE_WHEEL && is_safe(first->name) && is_safe(second->name))
		fix.command =
			arena_printf(arena, "pip uninstall '%s' '%s'", first->name, second->name);
	*vec_push(fixes) = fix;
}

void fixes_for_link_fault(const struct link_fault *fault, fix_list *ret, struct arena *arena)
{
	switch (fault->reason) {
	case REASON_LIBRARY_MISSING:
		if (fault->requirement)
			add_required(fault, ret, arena);
		break;
	case REASON_SYMBOL_MISSING:
		fix_symbol(fault, ret, arena);
		break;
	case REASON_TORCH_MISMATCH:
		if (fault->requirement &&
		    strchr("=0123456789", requirement_parse(fault->requirement).versions.text[0]) &&
		    !(fault->supplier->owner &&
		      same_text(fault->supplier->owner->version,
				requirement_parse(fault->requirement).versions.text + 2)))
			add_required(fault, ret, arena);
		*vec_push(ret) = (struct fix){ FIX_BUILD_FOR_TORCH,
					       .subject = fault->supplier->owner ?
								  fault->supplier->owner->version :
								  NULL,
					       .is_for_builder = !fault->file->file->owner };
		break;
	case REASON_LIBRARY_MAJOR:
		fix_major(fault, ret, arena);
		break;
	default:
		fix_clash(fault, ret, arena);
	}
}
