/*
 * NVIDIA_REQUIRE_*, as libnvidia-container evaluates it: a space is OR, a comma is AND, and a term
 * is a key, a comparison and a value.
 */
#include "cuda/gpu.h"
#include "stack/oci.h"

#define PREFIX "NVIDIA_REQUIRE_"

/* Number by number. A driver's branch alone stands for its last release. */
static int compare_versions(const char *own, const char *other, bool is_last_of_its_kind)
{
	for (bool first = true;; first = false) {
		unsigned a = 0, b = 0;
		bool has_a = skip_number(&own, &a), has_b = skip_number(&other, &b);

		if (!has_a && !has_b)
			return 0;
		if (!has_a && is_last_of_its_kind && !first)
			return 1;
		if (a != b)
			return COMPARE(a, b);
		own += *own == '.';
		other += *other == '.';
	}
}

static bool holds(const char *comparison, size_t size, int order)
{
	bool allows_equal = comparison[size - 1] == '=' && *comparison != '!';

	if (!order)
		return allows_equal;
	return *comparison == '!' || *comparison == (order < 0 ? '<' : '>');
}

static enum requirement_result brand_holds(const struct target *machine, const char *value,
					   bool must_equal)
{
	const char *brands = gpu_brands(machine->gpu);

	if (!brands)
		return REQUIREMENT_TURNS_ON_BRAND;

	bool is_one =
		strcasestr(label_printf(" %s ", brands).text, label_printf(" %s ", value).text);
	return is_one == must_equal ? REQUIREMENT_MET : REQUIREMENT_UNMET;
}

static enum requirement_result term_holds(const char *term, const struct target *machine)
{
	size_t key_size = strcspn(term, "<>=!"), size = strspn(term + key_size, "<>=!");
	const char *comparison = term + key_size, *value = comparison + size;
	struct label key = label_printf("%.*s", (int)MIN(key_size, 20), term);
	int order;

	if (size && !strcasecmp(key.text, "brand"))
		return brand_holds(machine, value, *comparison != '!');
	if (size && !strcasecmp(key.text, "cuda"))
		order = compare_versions(version_label(machine->driver.cuda).text, value, false);
	else if (size && !strcasecmp(key.text, "driver"))
		order = compare_versions(driver_label(&machine->driver).text, value,
					 !strchr(machine->driver.number, '.'));
	else if (size && !strcasecmp(key.text, "arch"))
		order = compare_versions(cc_label(machine->sm).text, value, false);
	else
		return REQUIREMENT_UNMET; /* the container does not start on a term that it cannot
					     read */
	return holds(comparison, size, order) ? REQUIREMENT_MET : REQUIREMENT_UNMET;
}

static enum requirement_result expression_holds(const char *text, const struct target *machine)
{
	AUTO(free) char *copy = memory_string(text);
	enum requirement_result any = *skip_spaces(text) ? REQUIREMENT_UNMET : REQUIREMENT_MET;

	for (char *rest = copy, *alternative; (alternative = strsep(&rest, " "));) {
		enum requirement_result all = *alternative ? REQUIREMENT_MET : REQUIREMENT_UNMET;

		for (char *term; (term = strsep(&alternative, ","));) {
			enum requirement_result one =
				*term ? term_holds(term, machine) : REQUIREMENT_MET;

			all = MIN(all, one);
		}
		any = MAX(any, all);
	}
	return any;
}

/* As Go's strconv.ParseBool has it. */
static bool is_true(const char *value)
{
	return value &&
	       (same_text(value, "1") || !strcasecmp(value, "t") || !strcasecmp(value, "true"));
}

enum requirement_result oci_requirements(const struct stack *stack, const struct target *machine,
					 const char **ret_assignment)
{
	const struct rootfs *rootfs = stack->rootfs;
	enum requirement_result all = REQUIREMENT_MET;

	SCOPED(index_deinit) struct index seen = { 0 };

	if (!rootfs || rootfs->is_apptainers ||
	    is_true(oci_variable(stack, VARIABLE_DISABLE_REQUIRE)))
		return all;

	bool states_cuda = rootfs_variable(rootfs, PREFIX "CUDA");

	/* The last assignment of a name stands. */
	for (size_t i = rootfs->variables.count; i--;) {
		const char *variable = rootfs->variables.at[i], *value = strchr(variable, '=');
		bool is_requirement =
			starts_with(variable, PREFIX) && !starts_with(variable, PREFIX "JETPACK");
		enum requirement_result one = REQUIREMENT_MET;

		if (!value || !(is_requirement || starts_with(variable, "CUDA_VERSION=")) ||
		    !index_add(&seen, variable, (size_t)(value - variable), NULL))
			continue;
		if (is_requirement)
			one = expression_holds(value + 1, machine);
		else if (!states_cuda && version_parse(value + 1) > machine->driver.cuda)
			one = REQUIREMENT_UNMET;
		if (one <= all && one != REQUIREMENT_MET)
			*ret_assignment = variable;
		all = MIN(all, one);
	}
	return all;
}
