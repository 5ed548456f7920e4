#include "targets.h"

#include "api/feed.h"
#include "audit/size.h"
#include "base/demangle.h"
#include "fatbin/kernels.h"
#include "input/metadata.h"
#include "report/archs.h"
#include "report/file.h"
#include "report/finding.h"
#include "report/list.h"
#include "report/machine.h"
#include "store/audit.h"
#include "store/machine.h"
#include "target/machine_text.h"
#include "target/parse.h"

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static struct page nowhere(void)
{
	static FILE *out;

	if (!out)
		out = fopen("/dev/null", "we");
	return (struct page){ .out = out, .verbose = true, .width = 80 };
}

static const target_list *targets(void)
{
	static struct target two[2];
	static const target_list list = { .at = two, .count = 2 };

	if (!two[0].sm)
		REQUIRE(succeeded(target_parse("a100@525", &two[0])) &&
			succeeded(target_parse("rtx5090@580", &two[1])));
	return &list;
}

static char *as_string(struct reader input)
{
	return memcpy(memory_zeroed(input.size + 1, 1), input.data, input.size);
}

static void require_bytes_add_up(struct file *file)
{
	SCOPED(sizes_deinit) struct sizes sizes = { .by = file->source ? SIZE_BY_KERNEL :
									 SIZE_BY_ARCH };
	uint64_t total = 0;

	sizes_add(&sizes, file, NULL);
	vec_each(row, &sizes.rows) {
		REQUIRE(row->stored_size <= sizes.stored_size);
		total += row->stored_size;
	}
	REQUIRE(total == file_device_code_size(file));
	REQUIRE(!file->source || total <= file->size);
}

/* Everything that the commands do with a file. */
static void exercise(struct file *file, struct check *check)
{
	SCOPED(assessment_deinit) struct assessment assessment;
	struct page page = nowhere();

	kernels_load(file, NULL, NULL, NULL);
	require_bytes_add_up(file);
	assessment_init(&assessment, file, targets());
	for (size_t i = 0; file->problems.count && i < assessment.target_count; i++)
		REQUIRE(assessment.judgements[i].verdict.kind == VERDICT_UNKNOWN ||
			assessment.judgements[i].verdict.kind == VERDICT_FAILS);
	if (!file->containers.count)
		return;
	report_file(&page, &assessment);
	check_file(check, &assessment);
}

struct gate {
	struct arch_list list;
	struct waivers waivers;
	struct driver driver;
	struct check check;
};

static void gate_init(struct gate *gate)
{
	*gate = (struct gate){ .driver = driver_from_cuda(VERSION(12, 2)) };
	REQUIRE(succeeded(arch_list_parse("75-real;80;90-virtual", DIALECT_AUTO, 0, &gate->list)));
	check_init(&gate->check,
		   &(struct check_options){ .archs = &gate->list,
					    .consistent = true,
					    .has_targets = true,
					    .min_driver = &gate->driver,
					    .waivers = &gate->waivers,
					    .describe = describe_finding },
		   targets()->count);
}

static void gate_deinit(struct gate *gate)
{
	struct page page = nowhere();

	check_finish(&gate->check);
	report_check(&page, &gate->check, targets(), true);
	check_deinit(&gate->check);
	arch_list_deinit(&gate->list);
}

/* Reads the input as one format, whatever its first bytes say. */
static void scan_as(struct reader input, enum content content)
{
	SCOPED(item_deinit) struct item item = { .path = memory_string("input"),
						 .content = content,
						 .source = source_new_memory(input.data,
									     input.size) };
	AUTO(file_free) struct file *file =
		scan_item(&item, &(struct scan_options){ .depth = DEPTH_IMAGES }, NULL);
	SCOPED(gate_deinit) struct gate gate;

	gate_init(&gate);
	exercise(file, &gate.check);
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

static void fuzz_input(struct reader input)
{
	SCOPED(root_list_deinit) struct root_list roots = { 0 };
	struct root *root = root_list_add(&roots, "input", REACH_NAMED);
	SCOPED(feed_deinit) struct feed feed;
	SCOPED(gate_deinit) struct gate gate;

	root->data = input.data;
	root->size = input.size;
	gate_init(&gate);
	feed_init(&feed, &roots, &(struct scan_options){ .jobs = 1 });
	for (struct scan_result result; feed_next(&feed, 0, &result);) {
		if (result.file)
			exercise(result.file, &gate.check);
		else
			check_package(&gate.check, result.package);
		file_free(result.file);
		package_free(result.package);
	}
}

static void fuzz_report(struct reader input)
{
	SCOPED(waivers_deinit) struct waivers waivers = { 0 };

	if (content_of(input) == CONTENT_REPORT)
		fuzz_input(input);
	error_free(store_read_baseline(input, &waivers));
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
	struct container container = { .has_kernels = ANSWER_YES,
				       .images = images,
				       .image_count = 2 };
	struct file file = { .path = "p!f",
			     .root_size = 1,
			     .reach = REACH_PACKAGE,
			     .containers = { .at = &container, .count = 1 } };
	AUTO(package_free) struct package *package = package_new("p");
	SCOPED(assessment_deinit) struct assessment assessment;
	SCOPED(gate_deinit) struct gate gate;

	gate_init(&gate);
	for (size_t i = COUNT_OF(members); i--;)
		error_free(metadata_read(package, members[i], input));
	assessment_init(&assessment, &file, targets());
	check_file(&gate.check, &assessment);
	check_package(&gate.check, package);
}

static void fuzz_arch_list(struct reader input)
{
	AUTO(free) char *text = as_string(input);
	struct page page = nowhere();
	struct target target;

	error_free(target_parse(text, &target));
	for (enum dialect dialect = 0; dialect < DIALECT_COUNT; dialect++) {
		SCOPED(arch_list_deinit) struct arch_list list = { 0 };
		SCOPED(text_deinit) struct text spelled = { 0 };
		SCOPED(vec_deinit) arch_entries kept = { 0 };

		if (!succeeded(arch_list_parse(text, dialect, VERSION(12, 4), &list)))
			continue;
		/* nvcc's flags can say anything that any list can. */
		REQUIRE(arch_entries_spell(&list.entries, DIALECT_NVCC, &spelled));
		arch_list_filter(&list, VERSION(11, 8), &spelled, &kept);
		if (!dialect)
			report_archs(&page, &list, VERSION(11, 8));
	}
}

static void fuzz_machine(struct reader input)
{
	AUTO(free) char *text = as_string(input);
	SCOPED(machine_deinit) struct machine machine = { 0 };
	SCOPED(vec_deinit) complaint_list complaints = { 0 };
	struct page page = nowhere();

	if (*text == '{') {
		error_free(store_read_machine(input, &machine));
	} else {
		machine_from_text(text, &machine, &complaints);
		REQUIRE(machine.targets.count || complaints.count);
	}
	vec_each(target, &machine.targets)
		REQUIRE(target->sm && target->driver.cuda);
	report_machine(&page, &machine);
}

static void fuzz_symbol(struct reader input)
{
	AUTO(free) char *symbol = as_string(input);

	free(demangle(symbol));
	free(demangle_template(symbol));
}

const struct fuzz_target fuzz_targets[] = {
	{ "container", fuzz_container },
	{ "cubin", fuzz_cubin },
	{ "ptx", fuzz_ptx },
	{ "elf", fuzz_elf },
	{ "pe", fuzz_pe },
	{ "sweep", fuzz_sweep },
	{ "package", fuzz_input },
	{ "metadata", fuzz_metadata },
	{ "arch-list", fuzz_arch_list },
	{ "machine", fuzz_machine },
	{ "report", fuzz_report },
	{ "symbol", fuzz_symbol },
	{ NULL, NULL },
};
