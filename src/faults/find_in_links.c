/* The faults that the dynamic loader meets. What an unknown system could mend is only a condition.
 */
#include "model/package_version.h"
#include "model/supplier.h"
#include "faults/finders.h"
#include "stack/suppliers.h"

/* From here on, dlopen() refuses a library that asks for an executable stack. */
#define GLIBC_WITHOUT_EXECUTABLE_STACK "GLIBC_2.41"

static const struct environment *environment_of(const struct broken_link *broken)
{
	return broken->file->graph->environment;
}

static bool is_missing(const struct broken_link *broken)
{
	return broken->link && !broken->link->supplier;
}

bool find_linked_stub(const struct broken_link *broken, struct fault *fault)
{
	if (!broken->link || !broken->link->supplier ||
	    broken->link->supplier->file == broken->file->graph->libcuda)
		return false;
	fault->supplier = broken->link->supplier->file;
	fault->status = library_is_libcuda(fault->need) ? CUDA_STUB_LIBRARY : 0;
	return true;
}

static const char *torch_requirement(const struct package *package, const struct platform *platform)
{
	for (size_t i = 0; package && i < package->claims.count; i++) {
		const struct claim *claim = &package->claims.at[i];
		struct requirement requirement = requirement_parse(claim->text);

		if (claim->kind == CLAIM_REQUIRES && requirement.versions.text[0] &&
		    (same_text(requirement.name.text, "torch") ||
		     same_text(requirement.name.text, "pytorch")) &&
		    requirement_holds(&requirement, platform) == TRUTH_YES)
			return claim->text;
	}
	return NULL;
}

static bool abi_differs(const struct broken_link *broken)
{
	const struct links *own = &broken->from->file->links;
	bool has_old = false, has_new = false;

	vec_each(link, &broken->from->links) {
		has_old |= link->supplier &&
			   links_export(&link->supplier->file->links, TORCH_CHECK_FAIL_OLD_ABI);
		has_new |= link->supplier &&
			   links_export(&link->supplier->file->links, TORCH_CHECK_FAIL_CXX11_ABI);
	}
	return (links_import(own, TORCH_CHECK_FAIL_OLD_ABI) && has_new && !has_old) ||
	       (links_import(own, TORCH_CHECK_FAIL_CXX11_ABI) && has_old && !has_new);
}

/* The torch that is here lacks a name, or a whole library, as its builds without CUDA do. */
bool find_torch_mismatch(const struct broken_link *broken, struct fault *fault)
{
	const struct file *torch = broken->suppliers->torch;

	if (broken->unresolved && broken->unresolved->family == family_of_torch)
		fault->supplier = broken->unresolved->supplier->file;
	else if (is_missing(broken) && !broken->link->out_of_reach &&
		 library_is_torch(fault->need) && torch && torch->owner &&
		 torch->owner != fault->subject->owner && !environment_of(broken)->is_partial &&
		 !suppliers_that_lost(broken->suppliers, fault->need))
		fault->supplier = torch;
	else
		return false;
	fault->abi_differs = abi_differs(broken);
	fault->requirement =
		torch_requirement(fault->subject->owner, &environment_of(broken)->platform);
	fault->required_by = fault->subject->owner;
	return true;
}

/* What the want of a library weighs, by what the system could supply. */
static enum answer_kind weight_of_want(const struct broken_link *broken)
{
	const struct environment *environment = environment_of(broken);
	struct library_name name = library_name_parse(broken->link->need);
	bool is_whole = environment->kind == ENVIRONMENT_PYTHON && !environment->is_partial;

	/* A name with auditwheel's hash is on no system. */
	if (name.is_vendored && (is_whole || environment->kind == ENVIRONMENT_PACKAGE))
		return ANSWER_FAILS;
	/* A torch that has not been read is told of already. */
	if (environment->has_unread && library_is_torch(broken->link->need) &&
	    (environment_package(environment, "torch") ||
	     environment_package(environment, "pytorch")))
		return WEIGHT_NOTE;
	if (broken->from->system == SYSTEM_UNKNOWN || environment->has_unread)
		return WEIGHT_CONDITION;
	return broken->from->system == SYSTEM_ROOT || name.library ||
			       library_is_torch(broken->link->need) ?
		       ANSWER_FAILS :
		       WEIGHT_NOTE;
}

bool find_library_out_of_reach(const struct broken_link *broken, struct fault *fault)
{
	if (!is_missing(broken) || !broken->link->out_of_reach)
		return false;
	fault->supplier = broken->link->out_of_reach;
	fault->other_package = broken->link->loaded_by;
	fault->weight = weight_of_want(broken);
	if (fault->other_package)
		fault->weight = MIN(fault->weight, ANSWER_LIMITED);
	/* A plug-in's program, which nothing here names, may have loaded it. */
	if (fault->weight > WEIGHT_CONDITION &&
	    environment_of(broken)->kind == ENVIRONMENT_FOLDER &&
	    !broken->from->root->file->links.is_program)
		fault->weight = WEIGHT_NOTE;
	return true;
}

/* The installer was to bring it, and has brought the package's other libraries. */
static bool should_be_installed(const struct broken_link *broken, const struct library_name *need)
{
	const struct environment *environment = environment_of(broken);
	const struct package *owner = broken->file->file->owner;

	return need->library && !broken->link->is_opened_later && !environment->has_unread &&
	       environment->kind == ENVIRONMENT_PYTHON &&
	       package_requires_library(owner, need, &environment->platform) &&
	       suppliers_meet_some_requirement(broken->suppliers, owner);
}

bool find_library_major(const struct broken_link *broken, struct fault *fault)
{
	struct library_name need = library_name_parse(is_missing(broken) ? fault->need : "");

	fault->supplier = suppliers_other_major(broken->suppliers, &need, fault->subject);
	if (!fault->supplier || environment_of(broken)->has_unread ||
	    should_be_installed(broken, &need))
		return false;
	fault->weight = MAX(weight_of_want(broken), ANSWER_LIMITED);
	return true;
}

/* A package file has not been installed yet, and its installer would add what it requires. */
static bool is_left_to_installer(const struct broken_link *broken, const struct library_name *need)
{
	const struct file *file = broken->file->file;

	return environment_of(broken)->kind == ENVIRONMENT_PACKAGE && !need->is_vendored &&
	       (!need->library || package_requires_library(file->owner, need, NULL) ||
		(file_needs_torch(file) && !broken->suppliers->torch));
}

bool find_library_missing(const struct broken_link *broken, struct fault *fault)
{
	if (!is_missing(broken))
		return false;

	struct library_name need = library_name_parse(fault->need);
	fault->supplier = suppliers_other_major(broken->suppliers, &need, fault->subject);
	fault->other_package = suppliers_that_lost(broken->suppliers, fault->need);
	suppliers_find_requirement(broken->suppliers, fault);
	if (is_left_to_installer(broken, &need))
		fault->weight = WEIGHT_NOTE;
	else if (!fault->other_package && !should_be_installed(broken, &need))
		fault->weight = weight_of_want(broken);
	return true;
}

bool find_symbol_missing(const struct broken_link *broken, struct fault *fault)
{
	const struct unresolved *unresolved = broken->unresolved;

	if (!unresolved)
		return false;
	fault->supplier = unresolved->rival_lacks ? unresolved->rival : unresolved->supplier->file;
	if (!fault->need)
		fault->need = base_name(fault->supplier->path);
	if (unresolved->waits_for_call || unresolved->rival_may_come_first)
		fault->weight = ANSWER_LIMITED;
	suppliers_find_requirement(broken->suppliers, fault);
	return true;
}

/* NULL unless the system's C library was found. */
static const struct file *c_library_of(const struct loaded_file *loaded)
{
	for (; loaded; loaded = loaded->loader)
		vec_each(link, &loaded->links)
			if (link->supplier && same_text(link->need, "libc.so.6"))
				return link->supplier->file;
	return NULL;
}

/* A program may have such a stack from its start, but Python has none. */
bool find_executable_stack(const struct broken_link *broken, struct fault *fault)
{
	const struct loaded_file *from = broken->from;

	if (broken->link || broken->unresolved || !from->file->links.needs_executable_stack ||
	    from->root->file->links.is_program)
		return false;
	if (from->system == SYSTEM_UNKNOWN && !c_library_of(from)) {
		fault->weight = WEIGHT_CONDITION;
		return true;
	}
	fault->supplier = c_library_of(from);
	for (size_t i = 0; fault->supplier && i < fault->supplier->links.versions.count; i++) {
		const char *version = fault->supplier->links.versions.at[i];

		if (starts_with(version, "GLIBC_2.") &&
		    strverscmp(version, GLIBC_WITHOUT_EXECUTABLE_STACK) >= 0)
			return true;
	}
	return false;
}

/* Where the system is known, its C library is judged as any other supplier. */
bool find_old_glibc(const struct broken_link *broken, struct fault *fault)
{
	const char *newest = USUAL_GLIBC;

	if (broken->link || broken->unresolved || broken->from->system != SYSTEM_UNKNOWN ||
	    c_library_of(broken->from))
		return false;
	vec_each(need, &broken->from->file->links.version_needs)
		if (starts_with(need->version, "GLIBC_2.") && strverscmp(need->version, newest) > 0)
			fault->text = newest = need->version;
	return fault->text;
}

/* TensorFlow and torch refuse a cuDNN of an older minor than they were built with, which their
 * metadata names. */
bool find_old_cudnn(const struct broken_link *broken, struct fault *fault)
{
	const struct file *cudnn = broken->from->file;
	struct library_name name = file_library_name(cudnn);

	if (broken->link || broken->unresolved || !same_text(name.stem.text, "cudnn") ||
	    !cudnn->owner || !supplier_is_named(name.library, cudnn->owner->name))
		return false;
	fault->requirement = package_requires_library(fault->package, &name, NULL);
	if (!fault->requirement)
		return false;

	unsigned wanted = package_version_minor_release(
		specifiers_lower_bound(requirement_parse(fault->requirement).versions.text).text);
	unsigned there = package_version_minor_release(cudnn->owner->version);

	fault->required_by = fault->package;
	fault->supplier = cudnn;
	fault->subject = broken->file->file;
	fault->need = base_name(cudnn->path);
	return there && version_major(there) == version_major(wanted) && there < wanted;
}
