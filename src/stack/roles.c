#include "stack/roles.h"

#include "model/requirement.h"
#include "model/supplier.h"
#include "stack/vital.h"

static struct package_role *find_role(const struct stack *stack, const struct package *package)
{
	size_t number;

	return index_find(&stack->role_keys, &package, sizeof(void *), &number) ?
		       &stack->roles.at[number] :
		       NULL;
}

const struct package_role *role_of(const struct stack *stack, const struct package *package)
{
	return find_role(stack, package);
}

bool package_only_came_along(const struct stack *stack, const struct package *package)
{
	const struct package_role *role = stack ? find_role(stack, package) : NULL;

	return role && role->uses_gpu && !role->is_needed;
}

bool catalog_has_gpu_build(const struct stack *stack, const struct package *package)
{
	const name_list *known = &stack->options->gpu_packages;

	return package->name &&
	       name_index(known->at, known->count, name_normalised(package->name).text) >= 0;
}

static bool is_of_toolkit(const struct package *package)
{
	return supplier_is_nvidias(package->name) ||
	       (name_is_of_toolkit(package->name) && !package_has_claim(package, CLAIM_MODULE));
}

static void add_roles(struct stack *stack, const struct environment *environment)
{
	vec_each(package, &environment->packages)
		if (environment->kind == ENVIRONMENT_PYTHON && !package_is_only_a_shadow(*package))
			*index_item(&stack->role_keys, &stack->roles, package, sizeof(void *)) =
				(struct package_role){ *package, environment,
						       .is_nvidias = is_of_toolkit(*package) };
}

static void note_files(struct stack *stack)
{
	vec_each(item, &stack->files) {
		const struct stack_file *file = *item;
		struct package_role *role = find_role(stack, file->file->owner);

		if (!role || role->is_nvidias || file->library || file->is_plug_in)
			continue;
		role->uses_gpu |=
			file->uses_gpu || (file_is_weighed(file) &&
					   (file->is_vital || file->profile.has_kernels ||
					    (file->is_imported && file_is_judged(file->file))));
		role->needs_torch |= file->is_vital && file_needs_torch(file->file);
	}
}

struct names {
	struct index keys;
	VEC(struct package_role *) roles;
};

static char *key_in(const struct environment *environment, const char *name)
{
	return memory_printf("%p %s", (const void *)environment, name_normalised(name).text);
}

static struct package_role *required_by(const struct names *names, const struct package_role *role,
					const struct claim *claim)
{
	struct requirement requirement = *claim->requirement;
	AUTO(free) char *key = claim->kind == CLAIM_REQUIRES ?
				       key_in(role->environment, requirement.name.text) :
				       NULL;
	size_t number;

	if (!key || !names->roles.at || !index_find_text(&names->keys, key, &number))
		return NULL;
	struct package_role *required = names->roles.at[number];
	/* Nobody installs a package that has nothing to import for its own sake, so an extra has
	 * brought it. */
	bool is_of_extra = requirement.is_conditional && required->uses_gpu &&
			   package_has_claim(role->package, CLAIM_MODULE) &&
			   !package_has_claim(required->package, CLAIM_MODULE);
	return required != role && (is_of_extra ||
				    requirement_holds(&requirement, &role->environment->platform)) ?
		       required :
		       NULL;
}

/* A package that the catalog knows is one that people choose, whatever else requires it. */
static void find_chosen(struct stack *stack)
{
	SCOPED(vec_deinit) VEC(const struct package_role *) requirers = { 0 };
	SCOPED(index_deinit) struct index brought = { 0 };
	struct names names = { 0 };

	vec_each(role, &stack->roles) {
		AUTO(free) char *key =
			key_in(role->environment, role->package->name ? role->package->name : "");

		*index_text_item(&names.keys, &names.roles, key) = role;
		role->is_chosen = role->uses_gpu;
	}
	vec_each(role, &stack->roles) {
		if (role->uses_gpu || package_has_claim(role->package, CLAIM_MODULE) ||
		    catalog_has_gpu_build(stack, role->package))
			*vec_push(&requirers) = role;
		vec_each(claim, &role->package->claims) {
			struct package_role *required = required_by(&names, role, claim);

			if (!required)
				continue;
			required->is_required = true;
			/* One release is often split into several packages. */
			required->is_needed |=
				required->uses_gpu &&
				same_text(required->package->version, role->package->version);
		}
	}
	for (size_t i = 0; i < requirers.count; i++) {
		vec_each(claim, &requirers.at[i]->package->claims) {
			struct package_role *required = required_by(&names, requirers.at[i], claim);

			if (!required || !index_add(&brought, &required, sizeof(void *), NULL))
				continue;
			required->is_chosen &= catalog_has_gpu_build(stack, required->package);
			*vec_push(&requirers) = required;
		}
	}
	index_deinit(&names.keys);
	vec_deinit(&names.roles);
}

static bool always_imports(const struct package *importer, const struct package *package)
{
	vec_each(own, &package->claims)
		for (size_t i = 0; own->kind == CLAIM_MODULE && i < importer->claims.count; i++) {
			const char *imported = importer->claims.at[i].text;

			if (importer->claims.at[i].kind == CLAIM_ALWAYS_IMPORTS &&
			    starts_with(imported, own->text) &&
			    strchr(".", imported[strlen(own->text)]))
				return true;
		}
	return false;
}

static void find_needed(struct stack *stack)
{
	SCOPED(vec_deinit) VEC(const struct package_role *) needed = { 0 };

	vec_each(graph, &stack->graphs)
		vec_each(loaded, &(*graph)->loaded)
			vec_each(link, &(*loaded)->links)
				if (link->supplier &&
				    link->supplier->file->owner != (*loaded)->file->owner &&
				    find_role(stack, link->supplier->file->owner))
					find_role(stack, link->supplier->file->owner)->is_needed =
						true;
	vec_each(role, &stack->roles)
		if (((role->is_needed |= role->is_chosen) && role->uses_gpu) ||
		    (!role->is_required && package_has_claim(role->package, CLAIM_MODULE)))
			*vec_push(&needed) = role;
	for (size_t i = 0; i < needed.count; i++) {
		vec_each(role, &stack->roles) {
			if (!role->uses_gpu || role->is_imported ||
			    !always_imports(needed.at[i]->package, role->package))
				continue;
			role->is_needed = role->is_imported = true;
			*vec_push(&needed) = role;
		}
	}
}

void roles_find(struct stack *stack)
{
	vec_each(graph, &stack->graphs)
		add_roles(stack, (*graph)->environment);
	note_files(stack);
	find_chosen(stack);
	find_needed(stack);
}
