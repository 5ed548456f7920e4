/* A fault of the links, with the loader's own error, and both packages with their versions. */
#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "faults/cause.h"
#include "faults/fault.h"

#define LONGEST_SYMBOL 46
#define LONGEST_SIGNATURE 60
#define NEEDS_NAMED 3

/* "libcusparse.so.12 of nvidia-cusparse-cu12 12.3.1.170". One of the system's has its whole path.
 */
static struct phrase name_with_owner(const struct naming *naming, const struct file *file)
{
	if (file->place.is_supplier)
		return words_tail(file->path, naming->is_verbose ? SIZE_MAX : 200);
	if (!file->owner)
		return name_of_file(naming, file);
	return phrase_printf("%s of %s", name_of_file(naming, file).text,
			     name_of_package(file->owner).text);
}

/* The file that has the need, which may be one that the package only loads. */
static struct phrase name_of_subject(const struct explainer *explainer, const char *if_alone)
{
	const struct file *file = explainer->fault->file->file,
			  *subject = explainer->fault->subject;

	if (subject == file && !file->owner)
		return phrase_printf("%s", if_alone);
	return subject->owner == file->owner ? name_of_file(explainer->naming, subject) :
					       name_with_owner(explainer->naming, subject);
}

static void add_lead(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	bool is_late = fault->link && fault->link->is_opened_later;
	const char *outcome = "cannot be used in full";

	if (fault->weight == ANSWER_FAILS)
		outcome = is_late ? "cannot use the GPU" : "cannot be loaded";
	else if (fault->weight == WEIGHT_CONDITION)
		outcome = "relies on the machine";
	text_printf(explainer->text, "%s %s: %s",
		    name_of_owner(explainer->naming, fault->file->file).text, outcome,
		    name_of_subject(explainer, "it").text);
}

static void add_other_packages(const struct explainer *explainer)
{
	SCOPED(index_deinit) struct index owners = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	struct naming briefly = *explainer->naming;

	vec_each(fault, &explainer->cause->faults)
		index_add_text(&owners, name_of_owner(&briefly, fault->file->file).text, NULL);
	for (size_t i = 1; i < owners.keys.count; i++)
		*vec_push(&names) = owners.keys.at[i].bytes;
	if (!names.count)
		return;
	briefly.most_named = briefly.is_verbose ? SIZE_MAX : 2;
	text_printf(explainer->text, " This also affects ");
	add_names(explainer->text, &briefly, &names, names.count, "package");
	text_printf(explainer->text, ".");
}

/* "needs libcublas.so.12 (cuBLAS)". Tells whether there are several. */
static bool add_needs(const struct explainer *explainer)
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

static void set_not_found(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	explainer->ret->error = arena_printf(&explainer->ret->arena,
					     fault->subject->format == FORMAT_PE ?
						     "DLL load failed: %s could not be found" :
						     "%s: cannot open shared object file",
					     fault->need);
}

void say_library_missing(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	const char *place = "in this environment";

	if (fault->link->from->system == SYSTEM_ROOT)
		place = fault->environment->space.rootfs ?
				"anywhere that the loader looks in this image" :
				"in this environment, nor on the system";
	add_lead(explainer);
	text_printf(explainer->text, ", which %s not %s.", add_needs(explainer) ? "are" : "is",
		    place);
	if (fault->other_package)
		text_printf(explainer->text, " %s installed it, but it is gone.",
			    name_of_package(fault->other_package).text);
	else if (fault->supplier)
		text_printf(explainer->text, " There is only %s.",
			    name_with_owner(explainer->naming, fault->supplier).text);
	add_other_packages(explainer);
	set_not_found(explainer);
}

void say_out_of_reach(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	add_lead(explainer);
	text_printf(explainer->text,
		    add_needs(explainer) ? ". They are installed" : ". It is installed");
	if (fault->supplier->owner)
		text_printf(explainer->text, " (%s)", name_of_package(fault->supplier->owner).text);
	text_printf(explainer->text, ", but not where the loader looks.");
	if (fault->other_package)
		text_printf(explainer->text, " That does no harm once %s has been imported.",
			    name_of_package(fault->other_package).text);
	add_other_packages(explainer);
	set_not_found(explainer);
}

void say_library_major(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	struct library_name need = library_name_parse(fault->need),
			    there = file_library_name(fault->supplier);
	bool goes_by_cuda = library_cuda_major(&need) && library_cuda_major(&there);
	const char *what = goes_by_cuda ? "CUDA" : need.library->title;

	text_printf(explainer->text, "%s was built for %s %u; this environment has %s %u.",
		    name_of_owner(explainer->naming, fault->file->file).text, what,
		    goes_by_cuda ? library_cuda_major(&need) : need.major, what,
		    goes_by_cuda ? library_cuda_major(&there) : there.major);
	text_printf(explainer->text, " %s needs %s, and there is only %s.",
		    name_of_subject(explainer, "It").text, fault->need,
		    name_with_owner(explainer->naming, fault->supplier).text);
	if (fault->link->from->system == SYSTEM_UNKNOWN)
		text_printf(explainer->text, " Unless the system supplies it, its GPU code fails.");
	add_other_packages(explainer);
	set_not_found(explainer);
}

/* The loader checks versions before it binds any symbol. */
static void set_unresolved(const struct explainer *explainer)
{
	const struct unresolved *unresolved = explainer->fault->unresolved;
	struct arena *arena = &explainer->ret->arena;

	if (unresolved->version)
		explainer->ret->error =
			arena_printf(arena, "version `%s' not found", unresolved->version);
	else
		explainer->ret->error =
			arena_printf(arena, "undefined symbol: %s",
				     explainer->naming->is_verbose ?
					     unresolved->symbol :
					     words_head(unresolved->symbol, LONGEST_SYMBOL).text);
}

void say_symbol_missing(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	const struct unresolved *unresolved = fault->unresolved;
	const struct naming *naming = explainer->naming;
	bool is_on_path =
		unresolved->supplier->found_by == FOUND_IN_LIBRARY_PATH && !unresolved->rival_lacks;
	struct text *text = explainer->text;

	add_lead(explainer);
	if (unresolved->version)
		text_printf(text, " needs version %s, which ",
			    words_head(unresolved->version, LONGEST_SYMBOL).text);
	else
		text_printf(text, " needs %s that ",
			    unresolved->symbol_count > 1 ?
				    words_counted(unresolved->symbol_count, "function").text :
				    "a function");
	text_printf(text, "%s lacks.", name_with_owner(naming, fault->supplier).text);
	if (is_on_path || (unresolved->rival && !unresolved->rival_lacks))
		text_printf(text, is_on_path ? " LD_LIBRARY_PATH makes the loader take that file" :
					       " The loader takes that file");
	if (unresolved->rival && !unresolved->rival_lacks)
		text_printf(text, " in place of %s.",
			    name_with_owner(naming, unresolved->rival).text);
	else if (is_on_path)
		text_printf(text, ".");
	if (unresolved->rival_may_come_first)
		text_printf(
			text,
			" The package's own code may open another copy first; the files do not tell.");
	if (unresolved->waits_for_call)
		text_printf(text, " The program starts, and stops where it calls one.");
	if (fault->supplier->overwritten_owner)
		text_printf(text, " That package has overwritten the file of %s.",
			    name_of_package(fault->supplier->overwritten_owner).text);
	else if (fault->requirement && !unresolved->rival)
		text_printf(text, " %s asks for %s.", name_of_package(fault->required_by).text,
			    words_requirement(fault->requirement).text);
	add_other_packages(explainer);
	set_unresolved(explainer);
}

static void add_torchs_names(const struct explainer *explainer)
{
	const struct unresolved *unresolved = explainer->fault->unresolved;
	bool is_verbose = explainer->naming->is_verbose;
	AUTO(free) char *name =
		is_verbose ? demangle(unresolved->symbol) : demangle_template(unresolved->symbol);

	text_printf(explainer->text, "%s",
		    is_verbose ? name : words_head(name, LONGEST_SIGNATURE).text);
	if (unresolved->symbol_count > 1)
		text_printf(explainer->text, " and %s",
			    words_counted(unresolved->symbol_count - 1, "more name").text);
}

void say_torch_mismatch(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;
	struct text *text = explainer->text;

	text_printf(text, "%s was built for another torch than %s. %s needs ",
		    name_of_owner(explainer->naming, fault->file->file).text,
		    fault->supplier->owner ? name_of_package(fault->supplier->owner).text :
					     "the one that is here",
		    name_of_subject(explainer, "It").text);
	if (fault->unresolved)
		add_torchs_names(explainer);
	else
		text_printf(text, "%s", fault->need);
	text_printf(text, ", which this torch lacks.");
	if (fault->abi_differs)
		text_printf(
			text,
			" The two were built with different C++ ABI flags (_GLIBCXX_USE_CXX11_ABI).");
	if (fault->requirement)
		text_printf(text, " Its metadata asks for %s.",
			    words_requirement(fault->requirement).text);
	add_other_packages(explainer);
	(fault->unresolved ? set_unresolved : set_not_found)(explainer);
}

void say_executable_stack(const struct explainer *explainer)
{
	add_lead(explainer);
	text_printf(explainer->text,
		    " asks for an executable stack, which glibc refuses from 2.41 on.");
	add_other_packages(explainer);
	explainer->ret->error = "cannot enable executable stack as shared object requires";
}

void say_old_glibc(const struct explainer *explainer)
{
	add_lead(explainer);
	text_printf(explainer->text, " needs glibc %s or newer.",
		    explainer->fault->text + strlen("GLIBC_"));
	explainer->ret->error = arena_printf(&explainer->ret->arena, "version `%s' not found",
					     explainer->fault->text);
}

void say_old_cudnn(const struct explainer *explainer)
{
	const struct fault *fault = explainer->fault;

	text_printf(
		explainer->text,
		"%s was built for a newer cuDNN than %s, and refuses an older one. It asks for %s.",
		name_of_package(fault->package).text, name_of_package(fault->supplier->owner).text,
		words_requirement(fault->requirement).text);
}
