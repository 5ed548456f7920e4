#include "loader/opened.h"

#include "model/package_version.h"
#include "model/supplier.h"

#define OLDEST_CUDNN 8
#define NEWEST_CUDNN 9
/* Builds for an earlier CUDA mostly use the older one. */
#define FIRST_CUDA_OF_NEWEST_CUDNN 12

/* The CUDA major that a package asks for, under any extra: "nvidia-cublas-cu12", or a version of
 * the runtime. */
static unsigned required_major(const struct package *package, const struct nvidia_library *library)
{
	const char *text =
		package_requires_library(package, &(struct library_name){ library }, NULL);
	struct requirement requirement = requirement_parse(text ? text : "");
	const char *suffix = strrchr(requirement.name.text, '-');
	unsigned cuda = 0;

	if (library->sonames[0] && suffix && skip_prefix(&suffix, "-cu") &&
	    skip_number(&suffix, &cuda))
		return library_major_under(library, cuda);
	return version_major(package_version_minor_release(
		specifiers_lower_bound(requirement.versions.text).text));
}

/* Embedded code may have been built long before the file. */
static unsigned toolkit_major(const struct file *file)
{
	unsigned newest = 0;

	vec_each(container, &file->containers)
		each_image(image, container)
			newest = MAX(newest, version_major(image->toolkit));
	return newest;
}

/* A file without device code was built with the rest of its package. */
static unsigned toolkit_major_of(const struct loaded_file *loaded,
				 const struct environment *environment)
{
	const struct file *file = loaded->file;
	unsigned major =
		toolkit_major(file) ? toolkit_major(file) : toolkit_major(loaded->root->file);

	for (size_t i = 0; !major && file->owner && i < environment->files.count; i++)
		if (environment->files.at[i].file->owner == file->owner)
			major = toolkit_major(environment->files.at[i].file);
	return major;
}

static void add_name(name_list *names, const struct library_name *name, unsigned major,
		     const struct file *user, struct arena *arena)
{
	if (major)
		*vec_push(names) = arena_string(
			arena,
			library_file_name(name->stem.text, major, user->format == FORMAT_PE).text);
}

/* The major of the package's requirement, else of the toolkit that built it. Where neither tells,
 * any will do. */
static void guess_names(struct link_graph *graph, const struct loaded_file *loaded,
			const struct library_name *name, name_list *ret)
{
	const struct file *file = loaded->file;
	struct arena *arena = &graph->arena;

	add_name(ret, name, required_major(file->owner, name->library), file, arena);
	if (ret->count)
		return;

	unsigned toolkit = toolkit_major_of(loaded, graph->environment);

	add_name(ret, name, library_major_under(name->library, toolkit), file, arena);
	if (ret->count)
		return;
	for (size_t i = COUNT_OF(name->library->sonames); i--;)
		add_name(ret, name, name->library->sonames[i], file, arena);
	if (name->library->sonames[0])
		return;
	add_name(ret, name,
		 toolkit && toolkit < FIRST_CUDA_OF_NEWEST_CUDNN ? OLDEST_CUDNN : NEWEST_CUDNN,
		 file, arena);
	add_name(ret, name,
		 toolkit && toolkit < FIRST_CUDA_OF_NEWEST_CUDNN ? NEWEST_CUDNN : OLDEST_CUDNN,
		 file, arena);
}

/* If several majors are named, any will do; the newest is tried first. */
static void open_library(const struct opener *opener, struct loaded_file *loaded,
			 const struct library_name *first)
{
	const name_list *opens = &loaded->file->links.opens;
	SCOPED(vec_deinit) name_list names = { 0 };

	for (size_t i = opens->count; i--;) {
		struct library_name name = library_name_parse(opens->at[i]);

		if (name.library == first->library && name.major)
			*vec_push(&names) = opens->at[i];
	}
	if (!names.count && links_cannot_spare(&loaded->file->links, first->library))
		guess_names(opener->graph, loaded, first, &names);
	if (names.count)
		process_open_later(opener, loaded, &names);
}

void opened_resolve(const struct opener *opener, struct loaded_file *loaded)
{
	struct library_name own = file_library_name(loaded->file);
	const char *part = library_opened_later(&own, loaded->file->format == FORMAT_PE);
	SCOPED(index_deinit) struct index seen = { 0 };

	if (part && !(loaded->file->owner && loaded->file->owner->is_declared))
		process_open_later(opener, loaded, &(name_list){ &part, 1 });
	/* A library whose symbols are imported, and which is not among the needs, is left for the
	 * package's code to open first. */
	vec_each(need, &loaded->file->links.version_needs) {
		const name_list *needs = &loaded->file->links.needs;
		const struct nvidia_library *library = library_name_parse(need->library).library;

		if (library && library->role != ROLE_DRIVER &&
		    name_index(needs->at, needs->count, need->library) < 0 &&
		    index_add_text(&seen, need->library, NULL))
			process_open_later(opener, loaded, &(name_list){ &need->library, 1 });
	}
	vec_each(opened, &loaded->file->links.opens) {
		struct library_name name = library_name_parse(*opened);

		if (name.library && index_add(&seen, &name.library, sizeof(void *), NULL))
			open_library(opener, loaded, &name);
	}
}
