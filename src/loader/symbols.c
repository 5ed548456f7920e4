#include "loader/symbols.h"

struct binding {
	const struct loaded_file *loaded;
	const loaded_list *scope;
	const char *need;
	const struct symbol_family
		*family; /* whose imports are asked about; NULL for those of `need` */
	const struct file *replaced; /* a copy in the scope that is taken not to be there */
};

#define MOST_PLAIN_SYMBOLS 100

static const struct symbol_family *family_of_import(const struct import *import)
{
	return import->library ?
		       NULL :
		       family_of_symbol(reader_of(import->symbol, strlen(import->symbol)));
}

static const struct symbol_family *family_of_file(const struct file *file)
{
	return family_of_library(file->links.soname ? file->links.soname : base_name(file->path));
}

/* NVIDIA moves symbols between a library's files, and torch's lie in several. */
static bool is_defined_in_scope(const struct binding *binding, const struct import *import)
{
	vec_each(other, binding->scope)
		if ((*other)->file != binding->replaced &&
		    links_define(&(*other)->file->links, import))
			return true;
	return false;
}

/* A library without any version passes for every one, with a warning. */
static const char *missing_version(const struct binding *binding, const struct links *supplier)
{
	vec_each(need, &binding->loaded->file->links.version_needs)
		if (supplier->versions.count && same_text(need->library, binding->need) &&
		    name_index(supplier->versions.at, supplier->versions.count, need->version) < 0)
			return need->version;
	return NULL;
}

static struct unresolved bind_to(const struct binding *binding, const struct file *supplier)
{
	const struct links *own = &binding->loaded->file->links;
	struct unresolved result = { binding->need, .family = binding->family };

	if (supplier->problems.count)
		return result;
	if (!binding->family)
		result.version = missing_version(binding, &supplier->links);
	result.waits_for_call = !result.version && own->binds_lazily &&
				binding->loaded->root->file->links.is_program;
	vec_each(import, &own->imports) {
		bool is_asked = binding->family ? family_of_import(import) == binding->family :
						  same_text(import->library, binding->need);

		if (!is_asked || !supplier->links.exports_known ||
		    links_define(&supplier->links, import) || is_defined_in_scope(binding, import))
			continue;
		if (!result.symbol_count++)
			result.symbol = import->symbol;
		result.waits_for_call &= !import->is_data;
	}
	return result;
}

static bool lacks_anything(const struct unresolved *result)
{
	return result->version || result->symbol_count;
}

static void judge(struct loaded_file *loaded, struct binding binding,
		  const struct loaded_file *supplier)
{
	struct unresolved taken = bind_to(&binding, supplier->file), other = { 0 };

	binding.replaced = supplier->file;
	if (supplier->rival && (lacks_anything(&taken) || supplier->rival_is_named))
		other = bind_to(&binding, supplier->rival);
	if (!lacks_anything(&taken) && !lacks_anything(&other))
		return;

	struct unresolved *result = vec_push(&loaded->unresolved);
	*result = lacks_anything(&taken) ? taken : other;
	result->supplier = supplier;
	if (supplier->rival && lacks_anything(&taken) != lacks_anything(&other)) {
		result->rival = supplier->rival;
		result->rival_may_come_first = supplier->rival_is_named;
		result->rival_lacks = lacks_anything(&other);
	}
}

/* NULL unless all of the family that should be there is there, and was read. */
static const struct loaded_file *family_supplier(const loaded_list *scope,
						 const struct symbol_family *family)
{
	const struct loaded_file *first = NULL;

	vec_each(item, scope) {
		const struct loaded_file *other = *item;

		vec_each(link, &other->links)
			if (!link->supplier && family_of_library(link->need) == family)
				return NULL;
		if (family_of_file(other->file) != family)
			continue;
		if (!other->file->links.exports_known)
			return NULL;
		first = first ? first : other;
	}
	return first;
}

/* An add-on that is not here, as libnccl_ep is to NCCL, may have symbols with the family's prefix.
 */
static bool needs_unknown_library(const struct loaded_file *loaded)
{
	vec_each(link, &loaded->links)
		if (!link->supplier && !link->is_granted && !link->is_opened_later &&
		    !library_name_parse(link->need).library && !library_is_torch(link->need))
			return true;
	return false;
}

static void bind_family(struct loaded_file *loaded, const loaded_list *scope,
			const struct symbol_family *family)
{
	const struct loaded_file *supplier = family_supplier(scope, family);
	const struct package *owner = loaded->file->owner;
	struct binding binding = { loaded, scope, .family = family };

	if (family != family_of_torch && needs_unknown_library(loaded))
		return;
	/* torch's own files were linked together, and import tens of thousands of its names. */
	if (!supplier || (family == family_of_torch && (family_of_file(loaded->file) == family ||
							(owner && owner == supplier->file->owner))))
		return;
	vec_each(link, &loaded->links)
		if (link->supplier == supplier && family != family_of_torch)
			binding.need = link->need;
	judge(loaded, binding, supplier);
}

void symbols_bind(struct loaded_file *loaded, const loaded_list *scope)
{
	SCOPED(vec_deinit) VEC(const struct symbol_family *) families = { 0 };

	vec_each(link, &loaded->links) {
		const struct nvidia_library *library =
			link->supplier ? file_library_name(link->supplier->file).library : NULL;

		if (link->supplier && !link->is_opened_later &&
		    !(library && library->role == ROLE_DRIVER))
			judge(loaded, (struct binding){ loaded, scope, link->need },
			      link->supplier);
	}
	vec_each(import, &loaded->file->links.imports) {
		const struct symbol_family *family = family_of_import(import);

		vec_each(known, &families)
			family = *known == family ? NULL : family;
		if (family)
			*vec_push(&families) = family;
	}
	vec_each(family, &families)
		bind_family(loaded, scope, *family);
}

/* Every library that comes with the file is known, with all that it exports. */
static bool is_known_whole(struct link_graph *graph, const struct loaded_file *loaded)
{
	SCOPED(vec_deinit) loaded_list scope = { 0 };
	bool is_known = loaded->system == SYSTEM_ROOT && !graph->environment->has_unread &&
			!loaded->root->file->links.is_program;

	if (is_known)
		link_graph_reach(graph, loaded->root, false, &scope);
	vec_each(other, &scope) {
		is_known &= (*other)->file->links.has_every_export;
		vec_each(link, &(*other)->links)
			is_known &= link->supplier || link->is_opened_later ||
				    (link->is_granted && !library_is_on_every_machine(link->need));
	}
	return is_known;
}

static bool is_exported_anywhere(const struct link_graph *graph, const loaded_list *scope,
				 const char *symbol)
{
	vec_each(other, scope)
		if (links_export(&(*other)->file->links, symbol))
			return true;
	vec_each(other, &graph->loaded)
		if (links_export(&(*other)->file->links, symbol))
			return true;
	vec_each(item, &graph->environment->files)
		if (links_export(&item->file->links, symbol))
			return true;
	return false;
}

void symbols_bind_plain(struct link_graph *graph)
{
	vec_each(item, &graph->loaded) {
		struct loaded_file *loaded = *item;
		struct unresolved result = { .supplier = loaded };
		SCOPED(vec_deinit) loaded_list scope = { 0 };

		if (!loaded->file->links.plain_imports.count ||
		    graph->environment->kind != ENVIRONMENT_PYTHON ||
		    !is_known_whole(graph, loaded))
			continue;
		link_graph_reach(graph, loaded, false, &scope);
		vec_each(symbol, &loaded->file->links.plain_imports)
			if (result.symbol_count < MOST_PLAIN_SYMBOLS &&
			    !is_exported_anywhere(graph, &scope, *symbol) && !result.symbol_count++)
				result.symbol = *symbol;
		if (result.symbol_count)
			*vec_push(&loaded->unresolved) = result;
	}
}
