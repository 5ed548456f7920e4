#include "target/parse.h"

#include "cuda/jetpack.h"
#include "target/gpu_name.h"

/* JetPack 6's driver calls itself 540 with CUDA 12.2 and with 12.6 alike. */
#define JETSON_DRIVER "540"

const char *const variable_names[VARIABLE_COUNT] = {
	"CUDA_FORCE_PTX_JIT",
	"CUDA_FORCE_JIT",
	"CUDA_DISABLE_PTX_JIT",
	"CUDA_DISABLE_JIT",
	"CUDA_MODULE_LOADING",
	"CUDA_MODULE_DATA_LOADING",
	"LD_LIBRARY_PATH",
	"LD_PRELOAD",
	"CUDA_PATH",
	"CUDA_HOME",
	"NVIDIA_DISABLE_REQUIRE",
	"NVIDIA_DRIVER_CAPABILITIES",
};

bool jetpack_skip(const char **text, struct driver *ret)
{
	const char *at = *text;
	bool is_jetpack = skip_prefix(&at, "jetpack") || skip_prefix(&at, "jp");
	bool is_l4t = !is_jetpack && skip_prefix(&at, "l4t");
	unsigned version;

	at += strspn(at, " -_:*");
	skip_prefix(&at, "version");
	at += strspn(at, " :*");
	is_l4t |= skip_prefix(&at, "r");

	const char *number = at;
	if (is_jetpack == is_l4t || !version_skip(&at, &version))
		return false;

	bool has_minor = memchr(number, '.', (size_t)(at - number));
	unsigned cuda = is_l4t ? l4t_cuda(version, has_minor) : jetpack_cuda(version, has_minor);
	if (!cuda)
		return false;
	*text = at + strspn(at, ".0123456789");
	*ret = driver_from_cuda(cuda);
	return true;
}

struct error *driver_parse(const char *text, struct driver *ret)
{
	const char *at = skip_spaces(text), *rest = at;

	if (jetpack_skip(&rest, ret) && !*rest)
		return NULL;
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
		"unknown driver \"%.40s\": give a branch (535), a release (535.183.01), a JetPack (jetpack6) or a CUDA version (cuda12.2), from %u (cuda%s) on",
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
		target_set_gpu(ret, gpu->name);
	}
	if (!driver) {
		ret->driver = usual_driver_for(ret->sm);
		return NULL;
	}
	TRY(driver_parse(trim(driver), &ret->driver));
	if (arch_find(ret->sm) && arch_find(ret->sm)->isolated &&
	    starts_with(ret->driver.number, JETSON_DRIVER))
		return error_new(
			ERROR_USAGE,
			"a Jetson's driver number does not tell its CUDA version; give that or its JetPack release, as in orin@cuda12.6 or orin@jetpack6");
	return NULL;
}

/* -1 for a word that is no mode. */
static int loading_from(const char *value)
{
	for (int mode = 0; mode < LOADING_COUNT; mode++)
		if (!strcasecmp(value, loading_names[mode]))
			return mode;
	return -1;
}

static struct error *check_value(enum variable variable, const char *value)
{
	const char *expected = NULL;

	if (variable < VARIABLE_MODULE_LOADING && !same_text(value, "0") && !same_text(value, "1"))
		expected = "0 or 1";
	if ((variable == VARIABLE_MODULE_LOADING || variable == VARIABLE_MODULE_DATA_LOADING) &&
	    loading_from(value) < 0)
		expected = "LAZY, EAGER or DEFAULT";
	if (!expected)
		return NULL;
	return error_new(ERROR_USAGE, "%s takes %s, not \"%.40s\"", variable_names[variable],
			 expected, value);
}

struct error *variables_set(struct variables *variables, const char *assignment)
{
	const char *equals = strchr(assignment, '='), *rest = assignment;

	if (!equals ||
	    !(skip_prefix(&rest, "CUDA_") || skip_prefix(&rest, "NVIDIA_") ||
	      skip_prefix(&rest, "LD_LIBRARY_PATH=") || skip_prefix(&rest, "LD_PRELOAD=")))
		return error_new(
			ERROR_USAGE,
			"expected CUDA_NAME=VALUE, NVIDIA_NAME=VALUE, LD_LIBRARY_PATH=FOLDERS or LD_PRELOAD=FILES, found \"%.80s\"",
			assignment);

	struct label name = label_printf("%.*s", (int)(equals - assignment), assignment);
	const char *value = equals + 1;
	for (size_t i = 0; i < VARIABLE_COUNT; i++) {
		if (!same_text(name.text, variable_names[i]))
			continue;

		TRY(check_value((enum variable)i, value));
		variables->values[i] = value;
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

/* The first variable is about kernels and the second about their module's data. Kernels cannot load
 * without it, so EAGER in either loads the module at start-up. */
static void apply_loading(const char *kernels, const char *data, enum loading *setting)
{
	int for_kernels = kernels ? loading_from(kernels) : -1,
	    for_data = data ? loading_from(data) : -1;

	if (for_kernels == LOADING_EAGER || for_data == LOADING_EAGER)
		*setting = LOADING_EAGER;
	else if (for_kernels == LOADING_LAZY)
		*setting = LOADING_LAZY;
	else if (kernels)
		*setting = LOADING_DEFAULT;
}

void variables_apply(const struct variables *variables, struct settings *settings)
{
	const char *const *values = variables->values;

	apply_switch(values[VARIABLE_FORCE_PTX_JIT], values[VARIABLE_FORCE_JIT],
		     &settings->force_jit);
	apply_switch(values[VARIABLE_DISABLE_PTX_JIT], values[VARIABLE_DISABLE_JIT],
		     &settings->disable_jit);
	apply_loading(values[VARIABLE_MODULE_LOADING], values[VARIABLE_MODULE_DATA_LOADING],
		      &settings->loading);
}
