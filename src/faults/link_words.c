#include "faults/link_words.h"

#include "model/package_version.h"
#include "model/requirement.h"

#define NEEDS_NAMED 3

struct phrase name_with_owner(const struct naming *naming, const struct file *file)
{
	if (file->place.is_supplier)
		return words_tail(file->path, naming->is_verbose ? SIZE_MAX : 200);
	if (!file->owner)
		return name_of_file(naming, file);
	return phrase_printf("%s of %s", name_of_file(naming, file).text,
			     name_of_package(file->owner).text);
}

struct phrase name_of_subject(const struct explainer *explainer, const char *if_alone)
{
	const struct file *file = explainer->fault->file->file,
			  *subject = explainer->fault->subject;

	if (subject == file && !file->owner)
		return phrase_printf("%s", if_alone);
	return subject->owner == file->owner ? name_of_file(explainer->naming, subject) :
					       name_with_owner(explainer->naming, subject);
}

void add_link_lead(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	bool is_late = fault->link && fault->link->is_opened_later;
	const char *outcome = "cannot be used in full";

	if (fault->at_import)
		outcome = "cannot be imported";
	else if (fault->weight == ANSWER_FAILS)
		outcome = is_late ? "cannot use the GPU" : "cannot be loaded";
	else if (fault->weight == WEIGHT_CONDITION)
		outcome = "relies on the machine";
	text_printf(explainer->text, "%s %s: %s",
		    name_of_owner(explainer->naming, fault->file->file).text, outcome,
		    name_of_subject(explainer, "it").text);
}

static bool is_in_doubt(const struct fault *fault)
{
	const struct stack_file *file = fault->file;

	return fault->weight == ANSWER_FAILS && !fault->run && !file->certainty && fault->package &&
	       package_has_claim(fault->package, CLAIM_MODULE) && !file->profile.has_kernels &&
	       !(fault->link && fault->link->is_opened_later);
}

void add_other_packages(const struct explainer *explainer)
{
	SCOPED(index_deinit) struct index owners = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	struct naming briefly = *explainer->naming;

	vec_each(fault, &explainer->cause->faults)
		index_add_text(&owners, name_of_owner(&briefly, fault->file->file).text, NULL);
	for (size_t i = 1; i < owners.keys.count; i++)
		*vec_push(&names) = owners.keys.at[i].bytes;
	if (is_in_doubt(explainer->fault))
		text_printf(
			explainer->text,
			" The package's source does not show whether it can do without that file; --run tells.");
	if (!names.count)
		return;
	briefly.most_named = briefly.is_verbose ? SIZE_MAX : 2;
	text_printf(explainer->text, " This also affects ");
	add_names(explainer->text, &briefly, &names, names.count, "package");
	text_printf(explainer->text, ".");
}

bool add_needs(const struct explainer *explainer)
{
	const struct fault *first = explainer->fault;
	const struct nvidia_library *library = library_name_parse(first->need).library;
	SCOPED(index_deinit) struct index seen = { 0 };
	SCOPED(vec_deinit) name_list needs = { 0 };
	struct naming briefly = *explainer->naming;

	vec_each(fault, &explainer->cause->faults)
		if (index_add_text(&seen, fault->need, NULL))
			*vec_push(&needs) = fault->need;
	briefly.most_named = briefly.is_verbose ? SIZE_MAX : NEEDS_NAMED;
	text_printf(explainer->text, first->link->is_opened_later ? " opens " : " needs ");
	add_names(explainer->text, &briefly, &needs, needs.count, "file");
	if (library && needs.count == 1)
		text_printf(explainer->text, " (%s)", library->title);
	return needs.count > 1;
}

void set_not_found(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	explainer->ret->error = arena_printf(&explainer->ret->arena,
					     fault->subject->format == FORMAT_PE ?
						     "DLL load failed: %s could not be found" :
						     "%s: cannot open shared object file",
					     fault->need);
}

/* Of cuda-toolkit's many extras, only the one for this library. */
static const char *specification_of(const struct fault *fault, struct arena *arena)
{
	struct requirement requirement = requirement_parse(fault->requirement);
	const struct nvidia_library *library = library_name_parse(fault->need).library;
	bool needs_space =
		fault->required_by->format == PACKAGE_CONDA && requirement.versions.text[0];

	if (!library || !requirement.extras.text[0])
		return arena_printf(arena, "%s%s%s", requirement.name.text, needs_space ? " " : "",
				    requirement.versions.text);

	struct label extra = library_short_name(library);

	if (!requirement_has_extra(&requirement, extra.text) && library->wheel)
		extra = label_printf("%s", library->wheel);
	return arena_printf(arena, "%s[%s]%s", requirement.name.text, extra.text,
			    requirement.versions.text);
}

struct edit edit_for_requirement(const struct fault *fault, struct arena *arena)
{
	return (struct edit){ EDIT_INSTALL, specification_of(fault, arena), fault->required_by };
}

const struct package *package_that_meets(const struct fault *fault)
{
	struct requirement requirement = requirement_parse(fault->requirement);
	const struct package *package =
		environment_package(fault->environment, requirement.name.text);

	return package && package->version && !requirement.extras.text[0] &&
			       package_version_is_in(package->version, requirement.versions.text) ?
		       package :
		       NULL;
}

void propose_installing(const struct proposer *proposer, const edit_list *edits)
{
	SCOPED(text_deinit) struct text subject = { 0 };

	vec_each(edit, edits)
		text_join(&subject, " and ", "%s", edit->text);
	propose(proposer,
		(struct fix){ FIX_INSTALL, .subject = arena_string(proposer->arena, subject.data),
			      .edits = *edits });
}

void find_requirement(const struct broken_link *broken, struct fault *fault)
{
	const struct package *const askers[] = { fault->package, fault->subject->owner };

	fault->requirement = suppliers_find_requirement(broken->suppliers, fault->need, askers,
							&fault->required_by);
}
