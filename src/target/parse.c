#include "target/parse.h"

#include <stdio.h>

#include "target/gpu_name.h"

/* JetPack 6's driver calls itself 540 with CUDA 12.2 and with 12.6 alike. */
#define JETSON_DRIVER "540"

const char *const variable_names[VARIABLE_COUNT] = {
	"CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT",	     "CUDA_DISABLE_PTX_JIT",
	"CUDA_DISABLE_JIT",   "CUDA_MODULE_LOADING",
};

struct error *driver_parse(const char *text, struct driver *ret)
{
	const char *at = skip_spaces(text);
	bool says_cuda = skip_prefix(&at, "cuda");

	at += says_cuda ? strspn(at, " -_") : to_lower(*at) == 'r';
	if (!says_cuda && driver_from_number(at, ret))
		return NULL;

	unsigned cuda = version_parse(at);
	if (cuda &&
	    (release_find(cuda) || (cuda > release_newest()->cuda && cuda < VERSION(30, 0)))) {
		*ret = driver_from_cuda(cuda);
		return NULL;
	}
	return error_new(
		ERROR_USAGE,
		"unknown driver \"%.40s\": give a branch (535), a release (535.183.01) or a CUDA version (cuda12.2), from %u (cuda%s) on",
		text, release_table[0].branch, version_label(release_table[0].cuda).text);
}

/* Product names end in numbers that mean nothing here, so the driver of "t4:470" would pass for
 * one. */
static struct error *check_stray_driver(const char *name)
{
	size_t end = strlen(name) - ends_with(name, ")"), start = end;
	struct driver driver;

	while (start && (is_digit(name[start - 1]) || name[start - 1] == '.'))
		start--;
	if (!start || start == end || is_alnum(name[start - 1]))
		return NULL;

	struct label gpu = label_printf("%.*s", (int)MIN(start - 1, 80), name);
	struct label number = label_printf("%.*s", (int)MIN(end - start, 20), name + start);
	if (!gpu_find(gpu.text) || !succeeded(driver_parse(number.text, &driver)))
		return NULL;
	return error_new(ERROR_USAGE, "a driver follows an @; did you mean \"%s@%s\"?",
			 trim(gpu.text), number.text);
}

struct error *target_parse(const char *text, struct target *ret)
{
	AUTO(free) char *copy = memory_string(text);
	char *driver = copy, *name = trim(strsep(&driver, "@"));
	const struct gpu *gpu = NULL;

	*ret = (struct target){ .count = 1, .device = -1, .driver_assumed = !driver };
	TRY(capability_from_text(name, &ret->sm));
	if (!ret->sm) {
		if (!driver)
			TRY(check_stray_driver(name));
		TRY(gpu_from_name(name, &gpu));
		ret->sm = gpu->sm;
		snprintf(ret->gpu, sizeof(ret->gpu), "%s", gpu->name);
	}
	if (!driver) {
		ret->driver = newest_driver_for(ret->sm);
		return NULL;
	}
	TRY(driver_parse(trim(driver), &ret->driver));
	if (arch_find(ret->sm) && arch_find(ret->sm)->isolated &&
	    starts_with(ret->driver.number, JETSON_DRIVER))
		return error_new(
			ERROR_USAGE,
			"a Jetson's driver number does not tell its CUDA version; give that instead, as in orin@cuda12.6");
	return NULL;
}

struct error *environment_set(struct environment *environment, const char *assignment)
{
	const char *equals = strchr(assignment, '='), *rest = assignment;

	if (!equals || !skip_prefix(&rest, "CUDA_"))
		return error_new(ERROR_USAGE, "expected CUDA_NAME=VALUE, found \"%.80s\"",
				 assignment);

	struct label name = label_printf("%.*s", (int)(equals - assignment), assignment);
	const char *value = equals + 1;
	for (size_t i = 0; i < VARIABLE_COUNT; i++) {
		if (!same_text(name.text, variable_names[i]))
			continue;

		bool is_mode = i == VARIABLE_MODULE_LOADING;
		if (is_mode ? strcasecmp(value, "LAZY") != 0 && strcasecmp(value, "EAGER") != 0 :
			      !same_text(value, "0") && !same_text(value, "1"))
			return error_new(ERROR_USAGE, "%s takes %s, not \"%.40s\"", name.text,
					 is_mode ? "LAZY or EAGER" : "0 or 1", value);
		environment->values[i] = value;
		return NULL;
	}
	for (size_t i = 0; i < VARIABLE_COUNT; i++)
		if (edit_distance(name.text, variable_names[i]) <= 2 ||
		    !strcasecmp(name.text, variable_names[i]))
			return error_new(ERROR_USAGE, "unknown variable %s; did you mean %s?",
					 name.text, variable_names[i]);
	return NULL;
}

/* Within a pair, the spelling with PTX overrides the other. */
static void apply_switch(const char *preferred, const char *other, bool *setting)
{
	const char *value = preferred ? preferred : other;

	if (value)
		*setting = same_text(value, "1");
}

void environment_apply(const struct environment *environment, struct settings *settings)
{
	const char *const *values = environment->values;
	const char *loading = values[VARIABLE_MODULE_LOADING];

	apply_switch(values[VARIABLE_FORCE_PTX_JIT], values[VARIABLE_FORCE_JIT],
		     &settings->force_jit);
	apply_switch(values[VARIABLE_DISABLE_PTX_JIT], values[VARIABLE_DISABLE_JIT],
		     &settings->disable_jit);
	if (loading)
		settings->loading = !strcasecmp(loading, "EAGER") ? LOADING_EAGER :
				    !strcasecmp(loading, "LAZY")  ? LOADING_LAZY :
								    LOADING_DEFAULT;
}
