#include "stack/suppliers.h"

#include <stdlib.h>

#include "model/supplier.h"

#define MAX_MAJORS_KEPT 8

struct pin {
	unsigned major;
	const struct package *package;
	const char *requirement;
};

struct library_facts {
	bool is_installed;
	VEC(const struct file *) files; /* one for each major and format */
	VEC(struct pin) pins;
};

static struct library_facts *facts_of(const struct suppliers *suppliers,
				      const struct nvidia_library *library)
{
	return &suppliers->libraries[library - nvidia_libraries];
}

static void note_file(struct suppliers *suppliers, const struct file *file)
{
	struct library_name name = file_library_name(file);

	if (library_is_torch(base_name(file->path)) && !suppliers->torch)
		suppliers->torch = file;
	if (!name.library || !name.major || name.is_vendored || !file->linked ||
	    file->links.is_stub)
		return;

	struct library_facts *facts = facts_of(suppliers, name.library);
	vec_each(other, &facts->files)
		if (file_library_name(*other).major == name.major &&
		    (*other)->format == file->format)
			return;
	if (facts->files.count < MAX_MAJORS_KEPT)
		*vec_push(&facts->files) = file;
}

void suppliers_init(struct suppliers *suppliers, const struct link_graph *graph)
{
	*suppliers = (struct suppliers){ graph, memory_zeroed(nvidia_library_count,
							      sizeof(struct library_facts)) };
	vec_each(item, &graph->environment->files)
		if (!item->is_hidden)
			note_file(suppliers, item->file);
	vec_each(package, &graph->environment->packages)
		for (size_t i = 0; i < nvidia_library_count; i++)
			suppliers->libraries[i].is_installed |=
				supplier_is_named(&nvidia_libraries[i], (*package)->name);
	vec_each(gone, &graph->gone)
		*index_text_item(&suppliers->gone_names, &suppliers->gone_from,
				 base_name(gone->path)) = gone->package;
}

/* A package's own copies, and the vendored ones of others, say nothing of the environment's CUDA.
 */
const struct file *suppliers_other_major(const struct suppliers *suppliers,
					 const struct library_name *need, const struct file *user)
{
	if (!need->library || !need->major)
		return NULL;
	vec_each(other, &facts_of(suppliers, need->library)->files)
		if (file_library_name(*other).major != need->major &&
		    !strstr(base_name((*other)->path), "builtins") &&
		    !strstr(base_name((*other)->path), ".alt") &&
		    (*other)->format == user->format &&
		    (!(*other)->owner || (*other)->owner != user->owner))
			return *other;
	return NULL;
}

bool suppliers_meet_some_requirement(const struct suppliers *suppliers,
				     const struct package *package)
{
	for (size_t i = 0; i < nvidia_library_count; i++)
		if (suppliers->libraries[i].is_installed &&
		    package_requires_library(package,
					     &(struct library_name){ &nvidia_libraries[i] },
					     &suppliers->graph->environment->platform))
			return true;
	return false;
}

const struct package *suppliers_that_lost(const struct suppliers *suppliers, const char *name)
{
	size_t number;

	return index_find_text(&suppliers->gone_names, name, &number) ?
		       suppliers->gone_from.at[number] :
		       NULL;
}

static const struct pin *find_pin(struct suppliers *suppliers, const struct library_name *need)
{
	const struct environment *environment = suppliers->graph->environment;
	struct library_facts *facts = facts_of(suppliers, need->library);

	vec_each(known, &facts->pins)
		if (known->major == need->major)
			return known;

	struct pin *pin = vec_push(&facts->pins);
	pin->major = need->major;
	vec_each(package, &environment->packages) {
		const char *text = package_requires_library(*package, need, &environment->platform);

		if (text && !pin->package &&
		    starts_with(requirement_parse(text).versions.text, "=="))
			*pin = (struct pin){ need->major, *package, text };
	}
	return pin;
}

const char *suppliers_find_requirement(struct suppliers *suppliers, const char *file_name,
				       const struct package *const askers[2],
				       const struct package **ret_by)
{
	const struct platform *platform = &suppliers->graph->environment->platform;
	struct library_name need = library_name_parse(file_name);
	const char *text = NULL;

	for (size_t i = 0; need.library && i < 2 && !text; i++) {
		text = package_requires_library(askers[i], &need, platform);
		*ret_by = text ? askers[i] : NULL;
	}
	if (!need.library || (text && requirement_parse(text).versions.text[0]) ||
	    !find_pin(suppliers, &need)->package)
		return text;
	*ret_by = find_pin(suppliers, &need)->package;
	return find_pin(suppliers, &need)->requirement;
}

void suppliers_deinit(struct suppliers *suppliers)
{
	for (size_t i = 0; i < nvidia_library_count; i++) {
		vec_deinit(&suppliers->libraries[i].files);
		vec_deinit(&suppliers->libraries[i].pins);
	}
	free(suppliers->libraries);
	index_deinit(&suppliers->gone_names);
	vec_deinit(&suppliers->gone_from);
}
