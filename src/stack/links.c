/*
 * Will it import? Missing libraries and symbols, as far as NVIDIA's libraries and libtorch go.
 * Whoever is told that a working environment fails never comes back, so every doubt makes a note,
 * or nothing.
 */
#include "base/path.h"
#include "stack/internal.h"
#include "stack/libraries.h"
#include "stack/supplier.h"

struct inquiry {
	struct stack *stack;
	const struct inventory *inventory;
	struct libraries libraries;
	file_list nvidias, torch_exporters;
};

static struct link_fault *add_fault(const struct inquiry *inquiry, const struct stack_file *file,
				    enum reason reason, enum answer_kind weight, const char *need)
{
	struct link_fault *fault = vec_push(&inquiry->stack->link_faults);

	*fault = (struct link_fault){ reason, weight, file, need,
				      need ? library_name_parse(need).library : NULL };
	return fault;
}

static bool is_installed_in(const struct package *package, const struct file *file)
{
	return package->is_installed && package->environment == file->environment;
}

static bool supplier_is_installed(const struct inquiry *inquiry, const struct file *file,
				  const struct nvidia_library *library)
{
	vec_each(package, &inquiry->inventory->packages)
		if (is_installed_in(*package, file) && supplier_is_named(library, (*package)->name))
			return true;
	return false;
}

/* After "pip install --no-deps", or on a cluster that loads CUDA as a module, none of them is
 * there. */
static bool has_other_requirements(const struct inquiry *inquiry, const struct file *file)
{
	for (size_t i = 0; i < nvidia_library_count; i++) {
		struct library_name any = { &nvidia_libraries[i] };

		if (package_requires_library(file->owner, &any, false) &&
		    supplier_is_installed(inquiry, file, any.library))
			return true;
	}
	return false;
}

/* A package's own copies, and the vendored ones of others, say nothing of the environment's CUDA.
 */
static const struct file *other_major(const struct inquiry *inquiry, const struct file *file,
				      const struct library_name *need)
{
	vec_each(item, &inquiry->nvidias) {
		const struct file *other = *item;
		struct library_name name = file_library_name(other);

		if (other->environment == file->environment && name.library == need->library &&
		    !name.is_vendored && name.major && need->major && name.major != need->major &&
		    other->format == file->format && (!other->owner || other->owner != file->owner))
			return other;
	}
	return NULL;
}

/* The strictest word on a supplier's version: the needer's own, or else an exact pin of any
 * package. */
static void find_requirement(const struct inquiry *inquiry, struct link_fault *fault)
{
	const struct file *file = fault->file->file;
	struct library_name need = library_name_parse(fault->need);

	fault->requirement =
		file->owner ? package_requires_library(file->owner, &need, false) : NULL;
	fault->required_by = fault->requirement ? file->owner : NULL;
	if (fault->requirement && requirement_parse(fault->requirement).versions.text[0])
		return;
	vec_each(package, &inquiry->inventory->packages) {
		const char *text = is_installed_in(*package, file) ?
					   package_requires_library(*package, &need, false) :
					   NULL;

		if (text && starts_with(requirement_parse(text).versions.text, "==")) {
			fault->requirement = text;
			fault->required_by = *package;
			return;
		}
	}
}

static void judge_missing(const struct inquiry *inquiry, const struct stack_file *file,
			  const char *need, bool is_opened_later)
{
	const struct file *facts = file->file;
	struct library_name name = library_name_parse(need);
	/* Windows looks in folders that Python adds as it runs, and delays some imports until their
	 * use. */
	bool can_tell = facts->format == FORMAT_ELF;
	const struct file *other =
		can_tell && facts->containers.count ? other_major(inquiry, facts, &name) : NULL;
	struct link_fault *fault =
		add_fault(inquiry, file, REASON_LIBRARY_MISSING, ANSWER_LOADS, need);

	if (can_tell && facts->owner && facts->owner->is_installed &&
	    package_requires_library(facts->owner, &name, false) &&
	    has_other_requirements(inquiry, facts)) {
		fault->weight = is_opened_later && other ? ANSWER_LIMITED : ANSWER_FAILS;
		fault->supplier = other_major(inquiry, facts, &name);
		fault->supplier_is_installed = supplier_is_installed(inquiry, facts, name.library);
		find_requirement(inquiry, fault);
	} else if (other) {
		fault->reason = REASON_LIBRARY_MAJOR;
		fault->weight = ANSWER_LIMITED;
		fault->supplier = other;
	}
}

/* Symbols are looked up in everything that is loaded, and NVIDIA moves them between a library's
 * files. */
static bool is_exported_beside(const struct inquiry *inquiry, const struct file *supplier,
			       const char *symbol)
{
	const struct nvidia_library *library = file_library_name(supplier).library;

	vec_each(need, &supplier->links.needs) {
		SCOPED(vec_deinit) file_list parts = { 0 };

		if (library_name_parse(*need).library == library)
			libraries_in_environment(&inquiry->libraries, supplier, *need, &parts);
		vec_each(part, &parts)
			if (links_export(&(*part)->links, symbol))
				return true;
	}
	return false;
}

/* How many of the file's imports from @need the supplier lacks. */
static size_t count_missing(const struct inquiry *inquiry, const struct file *file,
			    const char *need, const struct file *supplier, const char **ret_first)
{
	size_t count = 0;

	vec_each(import, &file->links.imports) {
		if (!supplier->links.exports_known || !same_text(import->library, need) ||
		    links_export(&supplier->links, import->symbol) ||
		    is_exported_beside(inquiry, supplier, import->symbol))
			continue;
		if (!count++)
			*ret_first = import->symbol;
	}
	return count;
}

/* The first of the candidates that lacks nothing; NULL if there is none. */
static const struct file *find_satisfying(const struct inquiry *inquiry, const struct file *file,
					  const char *need, const file_list *candidates)
{
	const char *symbol;

	vec_each(candidate, candidates)
		if (!count_missing(inquiry, file, need, *candidate, &symbol))
			return *candidate;
	return NULL;
}

static void judge_symbols(const struct inquiry *inquiry, const struct stack_file *file,
			  const char *need, const file_list *found, const struct file *on_path)
{
	const struct file *facts = file->file,
			  *satisfying = find_satisfying(inquiry, facts, need, found);
	bool path_decides =
		on_path &&
		(!found->count || libraries_path_comes_first(&inquiry->libraries, facts, need));
	const struct file *supplier = path_decides ? on_path : found->at[0];
	const char *symbol = NULL;

	/* What one package holds was linked together, and its maker has run it. */
	if (!path_decides && (satisfying || (facts->owner && facts->owner == supplier->owner)))
		return;

	size_t count = count_missing(inquiry, facts, need, supplier, &symbol);
	if (!count)
		return;

	struct link_fault *fault =
		add_fault(inquiry, file, REASON_SYMBOL_MISSING, ANSWER_FAILS, need);
	fault->symbol = symbol;
	fault->symbol_count = count;
	fault->supplier = supplier;
	fault->is_on_library_path = path_decides;
	fault->hidden = path_decides ? satisfying : NULL;
	find_requirement(inquiry, fault);
}

/* Tells whether the library is there. */
static bool judge_need(const struct inquiry *inquiry, const struct stack_file *file,
		       const char *need, bool is_opened_later)
{
	SCOPED(vec_deinit) file_list found = { 0 };
	const struct file *on_path = libraries_on_path(&inquiry->libraries, file->file, need);

	libraries_in_environment(&inquiry->libraries, file->file, need, &found);
	if (!found.count && !on_path) {
		judge_missing(inquiry, file, need, is_opened_later);
		return false;
	}
	judge_symbols(inquiry, file, need, &found, on_path);
	return true;
}

static const char *part_opened_later(const struct stack_file *file, const struct library_name *need)
{
	return file->library != need->library && file->file->format == FORMAT_ELF ?
		       library_opened_later(need) :
		       NULL;
}

static bool has_vendored(const struct inquiry *inquiry, const struct file *file, const char *part)
{
	struct library_name wanted = library_name_parse(part);

	vec_each(other, &inquiry->nvidias) {
		struct library_name name = file_library_name(*other);

		if ((*other)->environment == file->environment && name.is_vendored &&
		    name.major == wanted.major && same_text(name.stem.text, wanted.stem.text))
			return true;
	}
	return false;
}

static void judge_needs(const struct inquiry *inquiry, const struct stack_file *file)
{
	vec_each(need, &file->file->links.needs) {
		struct library_name name = library_name_parse(*need);

		if (!name.library || name.library->role == ROLE_DRIVER ||
		    !judge_need(inquiry, file, *need, false))
			continue;

		const char *part = part_opened_later(file, &name);
		if (part && !has_vendored(inquiry, file->file, part))
			judge_need(inquiry, file, part, true);
	}
}

static bool torch_exports(const struct inquiry *inquiry, const struct file *file,
			  const char *symbol)
{
	vec_each(exporter, &inquiry->torch_exporters)
		if ((*exporter)->environment == file->environment &&
		    links_export(&(*exporter)->links, symbol))
			return true;
	return false;
}

/* The environment's torch, if all of it was scanned and read; else NULL. */
static const struct file *find_torch(const struct inquiry *inquiry, const struct file *file)
{
	SCOPED(vec_deinit) file_list found = { 0 };

	libraries_in_environment(&inquiry->libraries, file, "libtorch_cpu.so", &found);
	libraries_in_environment(&inquiry->libraries, file, "libc10.so", &found);
	vec_each(other, &inquiry->torch_exporters)
		if ((*other)->environment == file->environment &&
		    library_is_torch(base_name((*other)->path)) && !(*other)->links.exports_known)
			return NULL;
	return found.count && found.at[0]->place.reach != REACH_NAMED ? found.at[0] : NULL;
}

static bool imports(const struct file *file, const char *symbol)
{
	vec_each(import, &file->links.imports)
		if (same_text(import->symbol, symbol))
			return true;
	return false;
}

static bool abi_differs(const struct inquiry *inquiry, const struct file *file)
{
	bool has_old = torch_exports(inquiry, file, TORCH_CHECK_FAIL_OLD_ABI),
	     has_new = torch_exports(inquiry, file, TORCH_CHECK_FAIL_CXX11_ABI);

	return (imports(file, TORCH_CHECK_FAIL_OLD_ABI) && has_new && !has_old) ||
	       (imports(file, TORCH_CHECK_FAIL_CXX11_ABI) && has_old && !has_new);
}

static const char *torch_requirement(const struct package *package)
{
	vec_each(claim, &package->claims) {
		struct requirement requirement = requirement_parse(claim->text);

		if (claim->kind == CLAIM_REQUIRES && !requirement.is_conditional &&
		    requirement.versions.text[0] &&
		    (same_text(requirement.name.text, "torch") ||
		     same_text(requirement.name.text, "pytorch")))
			return claim->text;
	}
	return NULL;
}

static bool needs_torch(const struct file *file)
{
	vec_each(need, &file->links.needs)
		if (library_is_torch(*need))
			return true;
	return false;
}

static void judge_torch(const struct inquiry *inquiry, const struct stack_file *file)
{
	const struct file *facts = file->file,
			  *torch = needs_torch(facts) ? find_torch(inquiry, facts) : NULL;
	struct link_fault *fault = NULL;

	if (!torch || (facts->owner && facts->owner == torch->owner))
		return;
	vec_each(import, &facts->links.imports) {
		if (import->library || torch_exports(inquiry, facts, import->symbol))
			continue;
		if (!fault) {
			fault = add_fault(inquiry, file, REASON_TORCH_MISMATCH, ANSWER_FAILS, NULL);
			fault->symbol = import->symbol;
			fault->supplier = torch;
			fault->abi_differs = abi_differs(inquiry, facts);
			fault->requirement = facts->owner ? torch_requirement(facts->owner) : NULL;
			fault->required_by = facts->owner;
		}
		fault->symbol_count++;
	}
}

static void judge_file(const struct inquiry *inquiry, const struct stack_file *file)
{
	const struct file *facts = file->file;

	/* What --deps or --pid brought, the loader has found already. A stub is never loaded. */
	if (facts->place.reach == REACH_LOADED || facts->problems.count ||
	    path_has_folder(facts->path, "stubs") ||
	    (file->library && file->library->role == ROLE_DRIVER))
		return;
	judge_needs(inquiry, file);
	judge_torch(inquiry, file);
	if (file->library && facts->linked && facts->second_owner)
		add_fault(inquiry, file, REASON_LIBRARY_CLASH, ANSWER_LIMITED,
			  base_name(facts->path))
			->supplier = facts;
}

static void note_links_in_package(const struct inquiry *inquiry, const struct stack_file *file,
				  struct index *linked)
{
	vec_each(need, &file->file->links.needs) {
		SCOPED(vec_deinit) file_list found = { 0 };

		if (file->file->owner)
			libraries_in_environment(&inquiry->libraries, file->file, *need, &found);
		vec_each(library, &found)
			if ((*library)->owner == file->file->owner)
				index_add(linked, library, sizeof(void *), NULL);
	}
}

void links_judge(struct stack *stack, const struct inventory *inventory)
{
	struct inquiry inquiry = { stack, inventory };
	SCOPED(index_deinit) struct index linked = { 0 };

	libraries_init(&inquiry.libraries, stack, inventory);
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		stack->lacks_link_facts |= !file->links.known;
		if ((*item)->library && file->linked && !path_has_folder(file->path, "stubs"))
			*vec_push(&inquiry.nvidias) = file;
		else if (file->links.exports.count || library_is_torch(base_name(file->path)))
			*vec_push(&inquiry.torch_exporters) = file;
	}
	vec_each(file, &stack->files) {
		judge_file(&inquiry, *file);
		note_links_in_package(&inquiry, *file, &linked);
	}
	vec_each(file, &stack->files)
		(*file)->is_linked_in_package =
			index_find(&linked, &(*file)->file, sizeof(void *), NULL);
	vec_each(fault, &stack->link_faults) {
		struct stack_file *file = (struct stack_file *)fault->file;

		if (fault->weight > (file->link_fault ? file->link_fault->weight : ANSWER_LOADS))
			file->link_fault = fault;
	}
	libraries_deinit(&inquiry.libraries);
	vec_deinit(&inquiry.nvidias);
	vec_deinit(&inquiry.torch_exporters);
}
