/* The "label: value" lines of bug reports, however they are padded or marked up. */
#include "cuda/status.h"
#include "model/target.h"
#include "package/pins.h"

#define TORCHS_WARNING "supports CUDA capabilities "
#define LONGEST_LABEL 40

static void read_python(struct pins_reader *reader, const char *value)
{
	pins_set_python(reader->pins, value);
	reader->pins->platform.is_windows |= strstr(value, "MSC v.") != NULL;
}

static void read_glibc(struct pins_reader *reader, const char *value)
{
	const char *at = strstr(value, "glibc");

	if (at)
		version_skip(&(const char *){ at + strspn(at, "glibc- ") },
			     &reader->pins->platform.glibc);
}

static void read_system(struct pins_reader *reader, const char *value)
{
	struct platform *platform = &reader->pins->platform;

	platform->is_windows |=
		strcasestr(value, "windows") || same_text(value, "nt") || same_text(value, "win32");
	if (strstr(value, "aarch64"))
		platform->machine = cpu_names[CPU_AARCH64];
	read_glibc(reader, value);
}

static void set_torch_build(struct pins *pins, struct label build)
{
	if (pins->torch_build.text[0])
		return;
	pins->torch_build = build;
	pins->torch_is_untagged = true;
}

static void read_torchs_cuda(struct pins_reader *reader, const char *value)
{
	unsigned cuda = 0;

	if (version_skip(&value, &cuda))
		set_torch_build(reader->pins,
				label_printf("cu%u%u", version_major(cuda), version_minor(cuda)));
	else if (starts_with(value, "None") || starts_with(value, "N/A"))
		set_torch_build(reader->pins, label_printf("cpu"));
}

static struct label version_in(const char *value)
{
	value += *value == 'v';
	struct label version = label_of(value, strspn(value, VERSION_LETTERS));

	while (ends_with(version.text, "."))
		version.text[strlen(version.text) - 1] = '\0';
	return is_package_version(version.text) && strchr(version.text, '.') ? version :
									       (struct label){ 0 };
}

static void read_cupy(struct pins_reader *reader, const char *value)
{
	reader->cupy = version_in(value);
}

/* "12090" */
static void read_cupys_cuda(struct pins_reader *reader, const char *value)
{
	unsigned number = 0;

	if (skip_number(&value, &number) && number >= 11020)
		reader->cupy_build = label_printf("cupy-cuda%ux", number / 1000);
}

/* In lower case, and without the word "version". Any other label that names a GPU package gives
 * that package's version. */
static const struct {
	const char *label;
	void (*read)(struct pins_reader *reader, const char *value);
	const char *package;
} labels[] = {
	{ "python", read_python },
	{ "python platform", read_system },
	{ "platform", read_system },
	{ "os", read_system },
	{ "operating system", read_system },
	{ "libc", read_glibc },
	{ "cuda used to build pytorch", read_torchs_cuda },
	{ "cupy", read_cupy },
	{ "cuda build", read_cupys_cuda },
	{ "pytorch", .package = "torch" },
	{ "flashinfer", .package = "flashinfer-python" },
};

static void add_package(struct pins_reader *reader, const char *name, const char *value)
{
	struct pins *pins = reader->pins;
	struct label version = version_in(value);

	if (!version.text[0])
		return;
	pins->is_report = true;
	*vec_push(&reader->of_labels) = arena_string(&pins->arena, name);
	*vec_push(&reader->of_labels) = arena_string(&pins->arena, version.text);
	if (names_are_alike(name, "torch") && strchr(version.text, '+')) {
		pins->torch_build = label_printf("%s", strchr(version.text, '+') + 1);
		pins->torch_is_untagged = false;
	}
}

/* "- **PyTorch version (GPU?)** " is "pytorch". */
static struct label plain_label(const char *line, size_t size)
{
	SCOPED(text_deinit) struct text words = { 0 };

	for (size_t at = 0, end; at < size && line[at] != '('; at = MAX(end, at + 1)) {
		end = at + MIN(strspn(line + at, NAME_LETTERS), size - at);
		struct label word = label_in_lower_case(label_of(line + at, end - at));

		if (is_alnum(word.text[0]) && !same_text(word.text, "version"))
			text_join(&words, " ", "%s", word.text);
	}
	struct label label = label_printf("%.*s", LONGEST_LABEL, text_string(&words));
	char *attribute = strstr(label.text, ".__version__");
	if (attribute)
		*attribute = '\0';
	return label;
}

static void note_error(struct pins *pins, const char *line)
{
	static const unsigned statuses[] = { CUDA_NO_KERNEL_IMAGE, CUDA_UNSUPPORTED_PTX,
					     CUDA_INSUFFICIENT_DRIVER, CUDA_INVALID_PTX };

	for (size_t i = 0; i < COUNT_OF(statuses) && !pins->error; i++)
		if (strstr(line, cuda_status_text(statuses[i])))
			pins->error = cuda_status_text(statuses[i]);
}

/* A colon, in either width; or outside a table, the gap between two columns. */
static const char *end_of_label(const char *line, bool is_in_table)
{
	const char *ends[] = { strchr(line, ':'), strstr(line, WIDE_COLON),
			       is_in_table ? NULL : strstr(line, "  ") };
	const char *end = NULL;

	for (size_t i = 0; i < COUNT_OF(ends); i++)
		end = !end || (ends[i] && ends[i] < end && *skip_spaces(ends[i]) != ':') ? ends[i] :
											   end;
	return end;
}

/* Ultralytics puts a tick before each version. */
static const char *skip_ornament(const char *value)
{
	while (*value && (strchr(" \t*`_\"':", *value) || (unsigned char)*value >= 0x80))
		value++;
	return value;
}

bool pins_read_labelled(struct pins_reader *reader, const char *line, bool is_in_table)
{
	const char *colon = end_of_label(line, is_in_table), *archs = strstr(line, TORCHS_WARNING);

	note_error(reader->pins, line);

	if (archs && strstr(line, "PyTorch")) {
		reader->pins->torch_archs =
			arena_string(&reader->pins->arena, archs + strlen(TORCHS_WARNING));
		return reader->pins->is_report = true;
	}
	if (!colon || colon[1] == '/' || colon[1] == ':' || colon - line > 2L * LONGEST_LABEL ||
	    strcspn(line, "=@;") < (size_t)(colon - line))
		return false;
	struct label label = plain_label(line, (size_t)(colon - line));
	const char *value = skip_ornament(colon);

	for (size_t i = 0; i < COUNT_OF(labels); i++) {
		if (!same_text(label.text, labels[i].label))
			continue;
		if (labels[i].read)
			labels[i].read(reader, value);
		else
			add_package(reader, labels[i].package, value);
		return true;
	}
	/* In columns, a name in lower case with nothing but a version is a package of any kind. */
	bool is_row = *colon == ' ' && starts_with(line, label.text) &&
		      value == skip_spaces(colon) && !strpbrk(value, " \t");
	if (!is_package_name(label.text) || !version_in(value).text[0] ||
	    !(is_row || reader->is_package(reader->context, label.text)))
		return false;
	add_package(reader, label.text, value);
	return true;
}

static bool lists_any(const struct pins *pins, const char *start)
{
	vec_each(pin, &pins->all)
		if (starts_with(pin->name, start))
			return true;
	return false;
}

struct error *pins_add_labelled(struct pins_reader *reader)
{
	struct pins *pins = reader->pins;

	if (reader->cupy.text[0] && !lists_any(pins, "cupy"))
		add_package(reader, reader->cupy_build.text[0] ? reader->cupy_build.text : "cupy",
			    reader->cupy.text);
	/* JAX's report does not say whether it has a plug-in, or which. */
	if (name_index(reader->of_labels.at, reader->of_labels.count, "jaxlib") >= 0 &&
	    name_index(reader->of_labels.at, reader->of_labels.count, "torch") < 0 &&
	    !lists_any(pins, "jax-cuda") && !lists_any(pins, "jax_cuda"))
		TRY(pins_add(reader, (struct pin){ "jax-cuda-plugin" }));
	for (size_t i = 0; i < reader->of_labels.count; i += 2)
		if (!pins_find(pins, reader->of_labels.at[i]))
			TRY(pins_add(reader, (struct pin){ reader->of_labels.at[i],
							   reader->of_labels.at[i + 1] }));
	return pins->torch_archs && !pins_find(pins, "torch") && !pins_find(pins, "pytorch") ?
		       pins_add(reader, (struct pin){ "torch" }) :
		       NULL;
}
