#include "words/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/jetpack.h"
#include "model/requirement.h"

struct phrase phrase_printf(const char *format, ...)
{
	struct phrase phrase;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof(phrase.text), format, arguments);
	va_end(arguments);
	return phrase;
}

struct label words_size(uint64_t bytes)
{
	static const char *const units[] = { "kB", "MB", "GB", "TB" };
	double value = (double)bytes / 1000;
	size_t unit = 0;

	if (bytes < 1000)
		return label_printf("%" PRIu64 " B", bytes);
	for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		value /= 1000;
	return label_printf("%.*f %s", value < 99.95, value, units[unit]);
}

struct label words_count(uint64_t count)
{
	struct label digits = label_printf("%" PRIu64, count), grouped = { 0 };
	size_t size = strlen(digits.text);

	for (size_t from = 0, to = 0; from < size; from++) {
		if (from && (size - from) % 3 == 0)
			grouped.text[to++] = ',';
		grouped.text[to++] = digits.text[from];
	}
	return grouped;
}

struct label words_counted(uint64_t count, const char *noun)
{
	return label_printf("%s %s%s", words_count(count).text, noun, plural(count));
}

struct label words_branch(unsigned cuda)
{
	return cuda ? label_printf("%u", release_at_most(cuda)->branch) : label_printf("-");
}

struct label words_toolkits(unsigned oldest, unsigned newest)
{
	if (oldest == newest)
		return newest ? version_label(newest) : label_printf("-");
	return label_printf("%s to %s", version_label(oldest).text, version_label(newest).text);
}

static struct label gpu_word(size_t row, bool named)
{
	const char *examples = arch_table[row].examples;

	if (!named)
		return cc_label(arch_table[row].sm);
	skip_prefix(&examples, "Jetson ");
	return label_printf("%s (%.*s)", cc_label(arch_table[row].sm).text,
			    (int)strcspn(examples, ","), examples);
}

/* Adds the runs among the discrete GPUs, later ones being the last of them. */
static void add_runs(struct text *text, uint64_t gpus, bool named)
{
	unsigned rows[ARCH_LATER + 1], count = 0;

	each_gpu(row, gpus_discrete())
		rows[count++] = row;
	for (unsigned first = 0, last; first < count; first = last + 1) {
		last = first;
		if (!(gpus & ARCH_BIT(rows[first])))
			continue;
		while (last + 1 < count && gpus & ARCH_BIT(rows[last + 1]))
			last++;
		if (rows[first] == ARCH_LATER)
			text_join(text, ", ", "later GPUs");
		else if (rows[last] == ARCH_LATER)
			text_join(text, ", ", "%s and later", gpu_word(rows[first], named).text);
		else if (!first && last)
			text_join(text, ", ", "%s and older", gpu_word(rows[last], named).text);
		else if (last - first >= 3)
			text_join(text, ", ", "%s to %s", gpu_word(rows[first], named).text,
				  gpu_word(rows[last], named).text);
		else
			text_join(text, ", ", "%s", gpu_word(rows[last = first], named).text);
	}
}

struct phrase words_gpus(uint64_t gpus, bool named)
{
	SCOPED(text_deinit) struct text text = { 0 };
	uint64_t jetsons = gpus & gpus_all() & ~gpus_discrete();
	bool first = true;

	add_runs(&text, gpus, named);
	each_gpu(row, jetsons) {
		text_join(&text, first ? "; " : ", ", "%s%s", first ? "Jetson " : "",
			  gpu_word(row, named).text);
		first = false;
	}
	if (!text.size)
		text_printf(&text, "no GPU");
	return phrase_printf("%s", text_string(&text));
}

struct phrase words_gpus_briefly(uint64_t gpus)
{
	return words_gpus(gpus & gpus_discrete() ? gpus & gpus_discrete() : gpus, false);
}

uint64_t gpus_worth_naming(uint64_t gpus)
{
	for (unsigned row = 0; row < arch_count && (gpus | ~gpus_discrete()) & ARCH_BIT(row); row++)
		gpus &= gpus_discrete() | ~ARCH_BIT(row);
	return gpus;
}

struct label words_driver(const struct driver *driver)
{
	struct label number = driver_label(driver);

	if (!driver_known_cuda(driver))
		return label_printf("driver %s (newer than fatscan's tables)", number.text);
	if (!number.text[0])
		return label_printf("a CUDA %s driver", version_label(driver->cuda).text);
	return label_printf("driver %s (CUDA %s)", number.text, version_label(driver->cuda).text);
}

/* A Jetson's driver has a number that tells nobody anything. */
static bool goes_by_cuda(const struct target *target)
{
	return !driver_label(&target->driver).text[0] ||
	       (jetson_usual_cuda(target->sm) && !target->driver.number[0]);
}

static struct label driver_of_target(const struct target *target)
{
	const struct driver *driver = &target->driver;
	unsigned jetpack = jetpack_for_cuda(driver->cuda);

	if (goes_by_cuda(target) && jetson_usual_cuda(target->sm) &&
	    jetpack_cuda(jetpack, true) == driver->cuda)
		return label_printf("JetPack %u with CUDA %s", version_major(jetpack),
				    version_label(driver->cuda).text);
	if (goes_by_cuda(target))
		return label_printf("a CUDA %s driver", version_label(driver->cuda).text);
	if (!driver_known_cuda(driver))
		return words_driver(driver);
	return label_printf("driver %s", driver_label(driver).text);
}

/* @capability is what stands before the number; NULL leaves that out. */
static struct phrase describe_target(const struct target *target, const char *capability)
{
	SCOPED(text_deinit) struct text text = { 0 };
	const struct settings *settings = &target->settings;

	if (target->count > 1)
		text_printf(&text, "%u x ", target->count);
	if (target->gpu[0] && !capability)
		text_printf(&text, "%s", target->gpu);
	else if (target->gpu[0])
		text_printf(&text, "%s (%s%s)", target->gpu, capability, cc_label(target->sm).text);
	else
		text_printf(&text, "compute capability %s", cc_label(target->sm).text);
	text_printf(&text, ", %s", driver_of_target(target).text);
	if (target->driver_assumed)
		text_printf(&text, " (assumed)");
	if (target->cpu && !target->is_arm_product)
		text_printf(&text, ", %s", cpu_names[target->cpu]);
	if (settings->force_jit)
		text_printf(&text, ", JIT forced");
	if (settings->disable_jit)
		text_printf(&text, ", JIT disabled");
	if (settings->loading)
		text_printf(&text, ", %s loading", loading_names[settings->loading]);
	return phrase_printf("%s", text_string(&text));
}

struct phrase words_target(const struct target *target)
{
	return describe_target(target, "");
}

struct phrase words_target_plainly(const struct target *target)
{
	return describe_target(target, "compute capability ");
}

struct phrase words_machine(const struct target *target)
{
	return describe_target(target, NULL);
}

struct label words_target_briefly(const struct target *target)
{
	const char *gpu = target->gpu;

	skip_prefix(&gpu, "NVIDIA ");
	skip_prefix(&gpu, "GeForce ");
	skip_prefix(&gpu, "Jetson ");

	struct label name =
		*gpu && strlen(gpu) <= 16 ? label_printf("%s", gpu) : cc_label(target->sm);
	if (goes_by_cuda(target))
		return label_printf("%s@cuda%s", name.text,
				    version_label(target->driver.cuda).text);
	return label_printf("%s@%.*s", name.text,
			    (int)strcspn(driver_label(&target->driver).text, "."),
			    driver_label(&target->driver).text);
}

struct phrase words_floor(const struct coverage *coverage)
{
	SCOPED(text_deinit) struct text text = { 0 };

	text_printf(&text, "%s or newer", words_branch(coverage->floor).text);
	if (coverage->floor_is_lower_bound)
		text_printf(&text, " (some embedded code may need a newer one)");
	if (coverage->jit_floor > coverage->floor)
		text_printf(&text, "; GPUs that rely on JIT need %s",
			    words_branch(coverage->jit_floor).text);
	return phrase_printf("%s", text_string(&text));
}

struct label words_status(unsigned status, unsigned runtime)
{
	if (!cuda_status_name(status))
		return label_printf("CUDA error %u", status);
	return label_printf("%s (%u)", cuda_status_name(status),
			    cuda_status_number(status, runtime));
}

static int compare_images(const void *a, const void *b)
{
	const struct image *x = a, *y = b;

	return x->kind != y->kind ? COMPARE(x->kind, y->kind) : arch_compare(x->arch, y->arch);
}

struct phrase words_images(const struct container *container)
{
	SCOPED(text_deinit) struct text text = { 0 };
	struct image sorted[40];
	size_t count = MIN(container->image_count, COUNT_OF(sorted));

	for (size_t i = 0; i < count; i++)
		sorted[i] = container->images[i];
	qsort(sorted, count, sizeof(*sorted), compare_images);
	for (size_t i = 0; i < count; i++)
		text_join(&text, " ", "%s", image_label(&sorted[i]).text);
	return words_head(text.size ? text.data : "no image", 300);
}

struct phrase words_container(const struct container *container)
{
	AUTO(free) char *place = container_place(container);

	return words_tail(container_source(container) ? container_source(container) : place, 60);
}

struct phrase words_requirement(const char *text)
{
	struct requirement requirement = requirement_parse(text);

	if (requirement.extras.text[0])
		return phrase_printf("%s[...]%s", requirement.name.text, requirement.versions.text);
	return phrase_printf("%s%s%s", requirement.name.text,
			     is_digit(requirement.versions.text[0]) ? " " : "",
			     requirement.versions.text);
}

size_t words_common_folder_size(const char *set_path)
{
	size_t size = strcspn(set_path, "*");

	while (size && set_path[size - 1] != '/' && set_path[size - 1] != '!')
		size--;
	return size;
}

static bool continues_character(char byte)
{
	return ((uint8_t)byte & 0xc0) == 0x80;
}

struct phrase words_tail(const char *text, size_t width)
{
	size_t size = strlen(text);
	struct phrase phrase;

	width = MIN(width, sizeof(phrase.text) - 1);

	const char *start = size > width ? text + size - (width - 3) : text;
	while (start > text && continues_character(*start))
		start++;
	snprintf(phrase.text, sizeof(phrase.text), "%s%s", start > text ? "..." : "", start);
	return phrase;
}

struct phrase words_head(const char *text, size_t width)
{
	struct phrase phrase;

	width = MIN(width, sizeof(phrase.text) - 1);

	size_t size = strnlen(text, width + 1);
	bool cut = size > width;
	for (size = cut ? width - 3 : size; cut && size && continues_character(text[size]);)
		size--;
	snprintf(phrase.text, sizeof(phrase.text), "%.*s%s", (int)size, text, cut ? "..." : "");
	return phrase;
}

struct label words_tag(const char *name)
{
	struct label tag = label_printf("%s", name);

	for (char *at = tag.text; *at; at++)
		*at = (char)(*at - 'a' + 'A');
	return tag;
}

struct label words_variable(const char *assignment)
{
	return label_of(assignment, MIN(strcspn(assignment, "="), 90));
}

struct phrase words_machine_trouble(const struct machine *machine)
{
	struct label status = words_status(machine->status, 0);

	switch (machine->state) {
	case MACHINE_FAILED:
		if (machine->status == CUDA_STUB_LIBRARY)
			return phrase_printf(
				"The libcuda.so.1 here is the toolkit's stub, which is only for linking");
		return phrase_printf(machine->status == CUDA_NO_DEVICE ?
					     "The driver finds no GPU: %s" :
					     "The driver does not start: %s",
				     status.text);
	case MACHINE_CRASHED:
		return phrase_printf(
			machine->status ?
				"The NVIDIA driver crashed when asked for its GPUs, with signal %u" :
				"The NVIDIA driver crashed when asked for its GPUs",
			machine->status);
	case MACHINE_HUNG:
		return phrase_printf(machine->status ?
					     "The NVIDIA driver hung: it timed out after %u s" :
					     "The NVIDIA driver hung: it timed out",
				     machine->status);
	case MACHINE_NOT_A_DRIVER:
		return phrase_printf("The libcuda.so.1 here is not an NVIDIA driver");
	case MACHINE_READY:
		return phrase_printf("No GPU is described");
	default:
		if (machine->load_error)
			return phrase_printf("The NVIDIA driver cannot be loaded (%.300s)",
					     machine->load_error);
		return phrase_printf("No NVIDIA driver here");
	}
}
