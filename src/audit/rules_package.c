/* A package's promises against its binaries. */
#include "audit/contents.h"
#include "audit/promise.h"
#include "audit/rules.h"
#include "predict/coverage.h"

const struct package *archive_of(const struct stack_file *file)
{
	const struct package *owner = file->file->owner;

	return owner && !owner->is_installed ? owner : NULL;
}

/* Leaves @ret empty unless the file is device code that a package has made promises about. */
static void promises_for(const struct stack_file *file, struct promises *ret)
{
	*ret = (struct promises){ 0 };
	if (archive_of(file) && file->set && !file_is_stray_image(file->file))
		promises_init(ret, archive_of(file));
}

static uint64_t promised_gpus(const struct promises *promises)
{
	uint64_t gpus = 0;

	each_gpu(row, gpus_discrete())
		if (promises->lowest_sm && gpu_sm(row) >= promises->lowest_sm)
			gpus |= ARCH_BIT(row);
	vec_each(entry, &promises->archs)
		gpus |= gpu_bit(entry->arch.sm) & gpus_all();
	return gpus;
}

/* The version is part of the subject, so that a baseline does not waive a later, higher one. */
static void report_version(struct check *check, struct finding finding)
{
	struct label subject = label_printf(
		"%s %s%s", finding.rule == RULE_PACKAGE_TOOLKIT ? "toolkit" : "driver",
		finding.of_runtime ? "runtime" : "cuda", version_label(finding.found).text);

	finding.subject = subject.text;
	finding.text = arena_string(&check->arena, finding.text);
	check_report(check, &finding);
}

/* The finding's rule is RULE_NONE if the file suits the promised driver in every way. */
static struct finding compare_driver(struct check *check, const struct stack_file *file,
				     const struct promises *promises)
{
	const struct coverage *coverage = stack_file_coverage(file);
	struct finding finding = finding_in(check, RULE_PACKAGE_DRIVER, file);

	finding.text = promises->driver_claim;
	finding.promised = promises->driver;
	finding.found = coverage_code_floor(&file->profile, coverage);
	if (finding.found > promises->driver)
		return finding;
	finding.by_ptx = true;
	each_gpu(row, promised_gpus(promises) & coverage->jit & ~ARCH_BIT(ARCH_LATER)) {
		if (coverage->floor_of[row] > MAX(promises->driver, arch_table[row].first_cuda)) {
			finding.gpus |= ARCH_BIT(row);
			finding.found = coverage->floor_of[row];
		}
	}
	if (finding.gpus)
		return finding;
	finding.rule = coverage->jit_floor > promises->driver ? RULE_JIT_DRIVER : RULE_NONE;
	finding.severity = rule_facts(RULE_JIT_DRIVER).severity;
	finding.found = coverage->jit_floor;
	finding.gpus = coverage->jit;
	return finding;
}

void rule_package_driver(struct check *check, const struct stack_file *file, enum rule rule)
{
	SCOPED(promises_deinit) struct promises promises;

	promises_for(file, &promises);
	if (!promises.driver)
		return;

	struct finding finding = compare_driver(check, file, &promises);
	if (finding.rule == rule)
		report_version(check, finding);
}

void package_report_jit_driver(struct check *check, const struct stack_file *file)
{
	rule_package_driver(check, file, RULE_JIT_DRIVER);
}

static bool allows_major(const struct toolkit_promise *promise, unsigned version)
{
	return version_major(version) < 64 && promise->majors & ARCH_BIT(version_major(version));
}

/* Code from an older major, or a newer minor, still loads where the promise leads; so those only
 * warn. Tells whether it found an error. */
static bool compare_toolkit(struct check *check, const struct stack_file *file,
			    const struct toolkit_promise *promise)
{
	const struct runtime *runtime = &file->file->runtime;
	unsigned toolkit =
		file->profile.by_embedded ? runtime->version : file->profile.newest_toolkit;
	struct finding finding = finding_in(check, RULE_PACKAGE_TOOLKIT, file);

	finding.text = promise->claim;
	finding.found = toolkit;
	if (runtime->linkage == LINKAGE_SHARED && !runtime->inferred &&
	    !allows_major(promise, runtime->version)) {
		finding.found = runtime->version;
		finding.of_runtime = true;
	} else if (toolkit && !allows_major(promise, toolkit)) {
		bool is_newer = version_major(toolkit) >= 64 ||
				!(promise->majors >> version_major(toolkit));

		finding.severity = is_newer ? SEVERITY_ERROR : SEVERITY_WARNING;
	} else if (promise->highest && toolkit > promise->highest) {
		finding.severity = SEVERITY_WARNING;
	} else {
		return false;
	}
	if (promise->is_advisory)
		finding.severity = SEVERITY_NOTE;
	report_version(check, finding);
	return finding.severity == SEVERITY_ERROR;
}

void rule_package_toolkit(struct check *check, const struct stack_file *file, enum rule rule)
{
	SCOPED(promises_deinit) struct promises promises;

	(void)rule;
	promises_for(file, &promises);
	vec_each(promise, &promises.toolkits)
		if (file->file->containers.count && compare_toolkit(check, file, promise))
			break;
}

/* A wheel variant's values have no suffixes. */
static void add_missing_images(const arch_entries *wanted, const arch_entries *present,
			       struct text *subject)
{
	vec_each(entry, wanted) {
		bool has_sass = false, has_ptx = false;

		vec_each(other, present) {
			has_sass |= other->sass && other->arch.sm == entry->arch.sm;
			has_ptx |= other->ptx && other->arch.sm == entry->arch.sm;
		}
		if (entry->sass && !has_sass)
			text_join(subject, " ", "%s", arch_label("sm_", entry->arch).text);
		if (entry->ptx && !has_ptx)
			text_join(subject, " ", "%s", arch_label("compute_", entry->arch).text);
	}
}

void rule_package_arch(struct check *check, const struct stack_file *file, enum rule rule)
{
	SCOPED(promises_deinit) struct promises promises;
	SCOPED(vec_deinit) arch_entries present = { 0 };
	SCOPED(text_deinit) struct text subject = { 0 };

	promises_for(file, &promises);
	if ((!promises.lowest_sm && !promises.archs.count) || !file->profile.has_kernels ||
	    file->file->problems.count)
		return;

	const struct coverage *coverage = stack_file_coverage(file);
	struct finding finding = finding_in(check, rule, file);
	finding.text = promises.lowest_sm ? promises.lowest_sm_claim : "sm_arch";
	if (promises.lowest_sm)
		finding.gpus =
			promised_gpus(&promises) & ~(coverage_served(coverage) | coverage->unknown);
	gpus_as_subject(finding.gpus, &subject);
	contents_of_file(&file->profile, &present);
	add_missing_images(&promises.archs, &present, &subject);
	finding.subject = subject.data;
	if (subject.size)
		check_report(check, &finding);
}
