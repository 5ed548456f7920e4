#include "loader/install.h"

/* A wheel's NAME.data/ has a folder for each place that files can go to. */
static const char *wheel_path(struct environment *environment, const char *inner)
{
	const char *site = environment->sites.at[0], *scheme = inner + strcspn(inner, "/");

	if (scheme - inner < (ptrdiff_t)strlen(".data") ||
	    !starts_with(scheme - strlen(".data"), ".data/"))
		return arena_printf(&environment->arena, "%s%s", site, inner);
	if (skip_prefix(&scheme, "/purelib/") || skip_prefix(&scheme, "/platlib/"))
		return arena_printf(&environment->arena, "%s%s", site, scheme);

	const char *folder = skip_prefix(&scheme, "/scripts/") ? "bin/" : "";
	skip_prefix(&scheme, "/data/");
	return arena_printf(&environment->arena, "%s%s%s", environment->path, folder, scheme);
}

static const char *conda_path(struct environment *environment, const char *inner)
{
	const char *in_site = strstr(inner, "site-packages/");

	if (in_site)
		return arena_printf(&environment->arena, "%s%s", environment->sites.at[0],
				    in_site + strlen("site-packages/"));
	return arena_printf(&environment->arena, "%s%s", environment->path, inner);
}

static const char *installed_path(struct environment *environment, const struct file *file,
				  const char *path)
{
	const char *inner = path + MIN(strlen(file->owner->path) + 1, strlen(path));

	return file->owner->format == PACKAGE_WHEEL ? wheel_path(environment, inner) :
						      conda_path(environment, inner);
}

void environment_install_file(struct environment *environment, const struct file *file)
{
	if (!environment->sites.count)
		*vec_push(&environment->sites) = arena_printf(
			&environment->arena, "%slib/python3/site-packages/", environment->path);

	struct environment_file installed = { file, installed_path(environment, file, file->path) };
	vec_each(alias, &file->aliases)
		*vec_push(&installed.aliases) = installed_path(environment, file, *alias);
	/* conda-forge keeps the runtime under targets/, and its link in lib/ comes in a package of
	 * links alone, whose record has no files. */
	if (file->owner->format == PACKAGE_CONDA && file->links.soname &&
	    starts_with(file->path + file->place.archive_size, "targets/") && !file->links.is_stub)
		*vec_push(&installed.aliases) = arena_printf(&environment->arena, "%slib/%s",
							     environment->path, file->links.soname);
	vec_freeze(&installed.aliases, &environment->arena);
	*vec_push(&environment->files) = installed;
	environment->is_conda |= file->owner->format == PACKAGE_CONDA;
}

void environment_uninstall(struct environment *environment, const struct package *package)
{
	size_t kept = 0;

	vec_each(item, &environment->files)
		if (item->file->owner != package)
			environment->files.at[kept++] = *item;
	environment->files.count = kept;
	kept = 0;
	vec_each(other, &environment->packages)
		if (*other != package)
			environment->packages.at[kept++] = *other;
	environment->packages.count = kept;
	*vec_push(&environment->removed) = package;
}
