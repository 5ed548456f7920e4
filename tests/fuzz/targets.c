#include "targets.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "audit/check.h"
#include "audit/size.h"
#include "base/demangle.h"
#include "fatbin/kernels.h"
#include "fatscan.h"
#include "input/metadata.h"
#include "input/python_steps.h"
#include "package/catalog.h"
#include "package/pins.h"
#include "result/build.h"
#include "scan/assemble.h"
#include "scan/file.h"
#include "scan/scanner.h"
#include "store/machine.h"
#include "target/machine_text.h"

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define TARGETS "--on=a100@525", "--on=rtx5090@580"
#define GATE "--arch=75-real;80;90-virtual", "--consistent", "--min-driver=535", TARGETS
/* A sound file, for the targets whose input is not what is scanned. */
#define FIXTURE "testdata/nvcc/default-12.0.o"

/* Bytes under a path. */
struct memory_file {
	int fd;
	struct label path;
};

static struct memory_file memory_file_of(const void *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	REQUIRE(fd >= 0 && succeeded(write_fully(fd, data, size)));
	return (struct memory_file){ fd, label_printf("/proc/self/fd/%d", fd) };
}

static void memory_file_close(struct memory_file *file)
{
	close(file->fd);
}

struct fuzz_run {
	struct fatscan_job *job;
	const struct fatscan_result *result; /* NULL if the job was refused */
};

/* @words are a command, and then its operands and its options as "--name=value". */
static struct fuzz_run run_of(const char *const *words)
{
	struct fuzz_run run = { 0 };

	REQUIRE(!fatscan_job_new(*words, &run.job));
	while (*++words) {
		AUTO(free) char *word = memory_string(*words);
		char *value = word;

		if (starts_with(word, "--")) {
			strsep(&value, "=");
			REQUIRE(!fatscan_job_set(run.job, word + 2, value));
		} else {
			REQUIRE(!fatscan_job_add(run.job, word));
		}
	}
	REQUIRE(!fatscan_job_run(run.job, &run.result) || *fatscan_job_error(run.job));
	return run;
}

static void run_deinit(struct fuzz_run *run)
{
	fatscan_job_free(run->job);
}

static void survive(const char *const *words)
{
	fatscan_job_free(run_of(words).job);
}

static char *as_string(struct reader input)
{
	return memcpy(memory_zeroed(input.size + 1, 1), input.data, input.size);
}

/* What was read whole gives the same answers from its saved report. */
static void require_report_agrees(const char *path)
{
	SCOPED(run_deinit) struct fuzz_run first =
		run_of(WORDS("scan", path, "--json", "--jobs=1", TARGETS));

	if (!first.result || first.result->exit_status == 3)
		return;

	SCOPED(memory_file_close)
	struct memory_file report =
		memory_file_of(first.result->document, first.result->document_size);
	SCOPED(run_deinit) struct fuzz_run second =
		run_of(WORDS("scan", report.path.text, "--jobs=1", TARGETS));
	REQUIRE(second.result && second.result->exit_status == first.result->exit_status);
	for (size_t i = 0; i < first.result->answer_count; i++)
		REQUIRE(same_text(first.result->answers[i]->answer,
				  second.result->answers[i]->answer));
}

/* One of the things that the commands do with an input. Its size picks which, to keep each run
 * short. */
static void fuzz_commands(struct reader input)
{
	SCOPED(memory_file_close) struct memory_file file = memory_file_of(input.data, input.size);
	const char *path = file.path.text;
	const char *const *const commands[] = {
		WORDS("scan", path, "--jobs=1", "--verbose", TARGETS),
		WORDS("scan", path, "--jobs=1", "--format=html"),
		WORDS("scan", path, "--jobs=1"),
		WORDS("check", path, "--jobs=1", GATE),
		WORDS("size", path, "--jobs=1", "--by=kernel", "--drop=80"),
		WORDS("diff", FIXTURE, path, "--jobs=1"),
	};
	size_t choice = input.size;

	for (size_t i = 0; i < input.size; i += 64)
		choice += input.data[i];
	choice %= COUNT_OF(commands) + 1;
	if (choice < COUNT_OF(commands))
		survive(commands[choice]);
	else
		require_report_agrees(path);
}

unsigned fuzz_judges_one_in = 1;

static bool is_sampled(struct reader input)
{
	return crc32(0, input.data, (uInt)input.size) % fuzz_judges_one_in == 0;
}

static void fuzz_input(struct reader input)
{
	SCOPED(root_list_deinit) struct root_list roots = { 0 };
	SCOPED(inventory_deinit) struct inventory inventory = { 0 };
	struct scan_result result = { 0 };

	if (is_sampled(input)) {
		fuzz_commands(input);
		return;
	}

	struct root *root = root_list_add(&roots, "input", REACH_NAMED);

	root->data = input.size ? (const void *)input.data : "";
	root->size = input.size;

	struct scanner *scanner =
		scanner_new(&roots, &(struct scan_options){ .jobs = 1, .keeps_plain_files = true });

	while (scanner_next(scanner, 0, &result))
		inventory_add(&inventory, &result);
	scanner_free(scanner);
}

/* Takes over what the inventory holds, and checks it as a gate would. */
static void judge(struct inventory *inventory)
{
	struct target two[2];
	const target_list targets = { .at = two, .count = COUNT_OF(two) };
	SCOPED(stacks_deinit) struct stacks stacks = { 0 };
	SCOPED(waivers_deinit) struct waivers waivers = { 0 };
	SCOPED(sizes_deinit) struct sizes sizes = { 0 };
	SCOPED(check_deinit) struct check check = { 0 };
	const struct check_options options = { .consistent = true, .has_targets = true };
	uint64_t in_rows = 0, in_files = 0;

	REQUIRE(succeeded(target_parse("a100@525", &two[0])) &&
		succeeded(target_parse("rtx5090@580", &two[1])));
	inventory_finish(inventory, 1);
	stacks_init(&stacks, inventory, &targets, &(struct stack_options){ 0 });
	check_init(&check, &options, &waivers, &stacks);
	sizes_init(&sizes, SIZE_BY_KERNEL, &stacks);
	vec_each(row, &sizes.rows)
		in_rows += row->stored_size;
	vec_each(file, &inventory->files) {
		in_files += file_device_code_size(*file);
		REQUIRE(file_device_code_size(*file) <= (*file)->size);
		/* Unread is never fine. */
		REQUIRE(!(*file)->problems.count || stacks.answers[0].kind >= ANSWER_UNKNOWN);
	}
	REQUIRE(in_rows == in_files);
}

static void add_scanned(struct inventory *inventory, struct reader input, enum content content)
{
	SCOPED(item_deinit)
	struct item item = { .path = memory_string("input"),
			     .content = content,
			     .bytes.source = source_new_memory(input.data, input.size) };
	struct file *file = scan_item(
		&item,
		&(struct scan_options){ .depth = DEPTH_IMAGES, .sizes_kernels = input.size % 2 },
		NULL);

	kernels_load(file, OF_EVERY_IMAGE, NULL, NULL, NULL);
	size_read_bytes(&(struct size_options){ .by = SIZE_BY_KERNEL }, file, NULL);
	inventory_add(inventory, &(struct scan_result){ .file = file });
}

/* Reads the input as one format, whatever its first bytes say. */
static void scan_as(struct reader input, enum content content)
{
	SCOPED(inventory_deinit) struct inventory inventory = { 0 };

	add_scanned(&inventory, input, content);
	if (!is_sampled(input))
		return;
	judge(&inventory);
	if (content_of(input) == content)
		fuzz_commands(input);
}

#define SCAN_AS(name, content)                       \
	static void fuzz_##name(struct reader input) \
	{                                            \
		scan_as(input, content);             \
	}
SCAN_AS(container, CONTENT_FATBIN)
SCAN_AS(cubin, CONTENT_CUBIN)
SCAN_AS(ptx, CONTENT_PTX)
SCAN_AS(elf, CONTENT_ELF)
SCAN_AS(pe, CONTENT_PE)
SCAN_AS(sweep, CONTENT_OTHER)

static void fuzz_report(struct reader input)
{
	SCOPED(memory_file_close) struct memory_file file = memory_file_of(input.data, input.size);

	if (content_of(input) == CONTENT_REPORT)
		fuzz_commands(input);
	else
		survive(WORDS("check", FIXTURE, "--jobs=1",
			      label_printf("--baseline=%s", file.path.text).text));
}

static void fuzz_settings(struct reader input)
{
	SCOPED(memory_file_close) struct memory_file file = memory_file_of(input.data, input.size);

	/* These keys would have the fuzzer read or write files that it names itself. */
	static const char *const keys[] = { "baseline", "catalog", "files",
					    "machine",	"pid",	   "system" };
	AUTO(free) char *text = as_string(input);
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (strcasestr(text, keys[i]))
			return;
	survive(WORDS("check", FIXTURE, "--jobs=1",
		      label_printf("--config=%s", file.path.text).text));
}

static void fuzz_metadata(struct reader input)
{
	static const char *const members[] = { "a.dist-info/METADATA", "a.dist-info/variant.json",
					       "info/index.json", "info/hash_input.json",
					       "control" };
	struct image images[] = {
		{ .kind = IMAGE_SASS, .arch = { 80, 0 }, .toolkit = VERSION(12, 4) },
		{ .kind = IMAGE_PTX, .arch = { 80, 0 }, .ptx_isa = VERSION(8, 4) }
	};
	SCOPED(inventory_deinit) struct inventory inventory = { 0 };
	struct package *package = *vec_push(&inventory.packages) = package_new("p");
	struct file *file = *vec_push(&inventory.files) = file_new("p!f");

	file->place = (struct place){ .root_size = 1, .reach = REACH_PACKAGE };
	*vec_push(&file->containers) =
		(struct container){ .has_kernels = KERNELS_PRESENT,
				    .images = arena_copy(&file->arena, images, sizeof(images)),
				    .image_count = COUNT_OF(images) };
	for (size_t i = COUNT_OF(members); i--;)
		error_free(metadata_read(package, members[i], input));
	judge(&inventory);
}

static void fuzz_records(struct reader input)
{
	static const char *const paths[] = { "e/site-packages/a-1.dist-info/RECORD",
					     "e/site-packages/a-1.dist-info/METADATA",
					     "e/conda-meta/a-1-0.json", "e/var/lib/dpkg/status",
					     "e/var/lib/dpkg/info/a.list" };
	SCOPED(inventory_deinit) struct inventory inventory = { 0 };

	*vec_push(&inventory.files) = file_new("e/site-packages/a/liba.so");
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct scan_result result = { 0 };

		error_free(installed_read(paths[i], input, &result.packages));
		inventory_add(&inventory, &result);
	}
	judge(&inventory);
}

static void fuzz_arch_list(struct reader input)
{
	AUTO(free) char *text = as_string(input);
	struct target target;

	error_free(target_parse(text, &target));
	for (enum dialect dialect = 0; dialect < DIALECT_COUNT; dialect++) {
		SCOPED(arch_list_deinit) struct arch_list list = { 0 };
		SCOPED(text_deinit) struct text spelled = { 0 };

		/* nvcc's flags can say anything that any list can. */
		if (succeeded(arch_list_parse(text, dialect, VERSION(12, 4), &list)))
			REQUIRE(arch_entries_spell(&list.entries, DIALECT_NVCC, &spelled));
	}
	if (!starts_with(text, "--")) {
		survive(WORDS("archs", text, "--toolkit=11.8"));
		survive(WORDS("archs", text, "--toolkit=11.8", "--filter"));
	}
}

static void fuzz_machine(struct reader input)
{
	SCOPED(memory_file_close) struct memory_file file = memory_file_of(input.data, input.size);
	AUTO(free) char *text = as_string(input);
	SCOPED(machine_deinit) struct machine machine = { 0 };
	SCOPED(vec_deinit) complaint_list complaints = { 0 };

	if (store_holds_machine(text)) {
		error_free(store_read_machine(text, &machine));
	} else {
		machine_from_text(text, &machine, &complaints);
		REQUIRE(machine.targets.count || complaints.count);
	}
	vec_each(target, &machine.targets)
		REQUIRE(target->sm && target->driver.cuda);
	survive(WORDS("machine", file.path.text));
}

static bool starts_with_t(const void *context, const char *name)
{
	(void)context;
	return *name == 't';
}

static void fuzz_pins(struct reader input)
{
	AUTO(free) char *text = as_string(input);
	SCOPED(pins_deinit) struct pins pins = { 0 };

	if (!succeeded(pins_parse(text, starts_with_t, NULL, &pins)))
		return;
	vec_each(pin, &pins.all)
		REQUIRE(pin->name);
	if (pins.all.count && is_sampled(input))
		fuzz_commands(input);
}

static void fuzz_catalog(struct reader input)
{
	SCOPED(memory_file_close) struct memory_file file = memory_file_of(input.data, input.size);
	SCOPED(catalog_deinit) struct catalog catalog = { 0 };
	struct label option = label_printf("--catalog=%s", file.path.text);

	if (!succeeded(catalog_add_file(&catalog, file.path.text)) || !catalog.all.count ||
	    !is_sampled(input))
		return;
	survive(WORDS("versions", "demo", option.text, TARGETS));
	survive(WORDS("catalog", "--compact", file.path.text));
}

static void fuzz_python(struct reader input)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) source_steps steps = { 0 };

	python_steps_read(input, &arena, &steps);
	vec_each(step, &steps)
		REQUIRE(step->text && step->certainty <= CERTAINTY_ALWAYS);
}

static void fuzz_symbol(struct reader input)
{
	AUTO(free) char *symbol = as_string(input);

	free(demangle(symbol));
	free(demangle_template(symbol));
}

/* Those that share a function differ in the seeds that scripts/fuzz gives them. */
const struct fuzz_target fuzz_targets[] = {
	{ "container", fuzz_container },
	{ "cubin", fuzz_cubin },
	{ "ptx", fuzz_ptx },
	{ "elf", fuzz_elf },
	{ "links", fuzz_elf },
	{ "pe", fuzz_pe },
	{ "sweep", fuzz_sweep },
	{ "package", fuzz_input },
	{ "image", fuzz_input },
	{ "squashfs", fuzz_input },
	{ "sif", fuzz_input },
	{ "metadata", fuzz_metadata },
	{ "records", fuzz_records },
	{ "arch-list", fuzz_arch_list },
	{ "machine", fuzz_machine },
	{ "report", fuzz_report },
	{ "settings", fuzz_settings },
	{ "pins", fuzz_pins },
	{ "catalog", fuzz_catalog },
	{ "python", fuzz_python },
	{ "symbol", fuzz_symbol },
	{ NULL, NULL },
};
