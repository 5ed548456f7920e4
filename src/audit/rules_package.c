/* A package's promises against its binaries. */
#include "audit/check.h"
#include "audit/promise.h"

/* A GPU's own need for a new driver is no fault of the package, so the gates of rules 21 and 22 are
 * left out. */
static unsigned find_code_floor(const struct assessment *assessment)
{
	const struct coverage *coverage = &assessment->coverage;
	uint64_t by_sass = (coverage->native | coverage->partial) & ~ARCH_BIT(ARCH_LATER);
	unsigned floor = 0;

	each_gpu(row, by_sass ? by_sass : coverage->jit) {
		struct target target = target_for_gpu(gpu_sm(row));

		target.observed = true;

		unsigned own = coverage_floor_on(&assessment->judge, target);
		floor = floor ? MIN(floor, own) : own;
	}
	if (assessment->file->runtime.linkage != LINKAGE_NONE)
		floor = MAX(floor, release_oldest_driver(assessment->file->runtime.version));
	return floor;
}

void rules_remember_packaged(struct check *check, const struct assessment *assessment,
			     const struct finding *place)
{
	struct packaged_file *file = vec_push(&check->packaged);

	file->place = *place;
	file->runtime = assessment->file->runtime;
	file->runtime.library = NULL;
	file->toolkit =
		assessment->judge.by_embedded ? file->runtime.version : assessment->newest_toolkit;
	file->code_floor = find_code_floor(assessment);
	file->coverage = assessment->coverage;
	file->has_kernels = assessment->has_kernels && !assessment->file->problems.count;
	rules_collect_archs(assessment, &file->archs);
}

static uint64_t promised_gpus(const struct promises *promises)
{
	uint64_t gpus = 0;

	each_gpu(row, gpus_discrete())
		if (promises->lowest_sm && gpu_sm(row) >= promises->lowest_sm)
			gpus |= ARCH_BIT(row);
	vec_each(entry, &promises->archs)
		if (arch_find(entry->arch.sm))
			gpus |= ARCH_BIT(arch_find(entry->arch.sm) - arch_table) & gpus_all();
	return gpus;
}

/* The version is part of the subject, so that a baseline does not waive a later, higher one. */
static void report_version(struct check *check, struct finding finding, enum rule rule,
			   const struct evidence *evidence)
{
	struct label subject = label_printf(
		"%s %s%s", rule == RULE_PACKAGE_TOOLKIT ? "toolkit" : "driver",
		evidence->of_runtime ? "runtime" : "cuda", version_label(evidence->found).text);

	finding.subject = subject.text;
	check_report(check, finding, rule, evidence);
}

static void check_driver(struct check *check, const struct packaged_file *file,
			 const struct promises *promises)
{
	struct evidence evidence = { .text = promises->driver_claim,
				     .promised = promises->driver,
				     .found = file->code_floor };

	if (file->code_floor > promises->driver) {
		report_version(check, file->place, RULE_PACKAGE_DRIVER, &evidence);
		return;
	}
	evidence.by_ptx = true;
	each_gpu(row, promised_gpus(promises) & file->coverage.jit & ~ARCH_BIT(ARCH_LATER)) {
		if (file->coverage.floor_of[row] >
		    MAX(promises->driver, arch_table[row].first_cuda)) {
			evidence.gpus |= ARCH_BIT(row);
			evidence.found = file->coverage.floor_of[row];
		}
	}
	if (evidence.gpus) {
		report_version(check, file->place, RULE_PACKAGE_DRIVER, &evidence);
	} else if (file->coverage.jit_floor > promises->driver) {
		evidence.found = file->coverage.jit_floor;
		evidence.gpus = file->coverage.jit;
		report_version(check, file->place, RULE_JIT_DRIVER, &evidence);
	}
}

static bool allows_major(const struct toolkit_promise *promise, unsigned version)
{
	return version_major(version) < 64 && promise->majors & ARCH_BIT(version_major(version));
}

/* Code from an older major, or a newer minor, still loads where the promise leads; so those only
 * warn. */
static bool check_toolkit(struct check *check, const struct packaged_file *file,
			  const struct toolkit_promise *promise)
{
	struct evidence evidence = { .text = promise->claim, .found = file->toolkit };
	struct finding finding = file->place;
	bool has_shared_runtime =
		file->runtime.linkage == LINKAGE_SHARED && !file->runtime.inferred;

	if (has_shared_runtime && !allows_major(promise, file->runtime.version)) {
		evidence.found = file->runtime.version;
		evidence.of_runtime = true;
	} else if (file->toolkit && !allows_major(promise, file->toolkit)) {
		bool is_newer = version_major(file->toolkit) >= 64 ||
				!(promise->majors >> version_major(file->toolkit));

		finding.severity = is_newer ? SEVERITY_ERROR : SEVERITY_WARNING;
	} else if (promise->highest && file->toolkit > promise->highest) {
		finding.severity = SEVERITY_WARNING;
	} else {
		return false;
	}
	if (promise->is_advisory)
		finding.severity = SEVERITY_NOTE;
	report_version(check, finding, RULE_PACKAGE_TOOLKIT, &evidence);
	return finding.severity == SEVERITY_ERROR;
}

static void check_archs(struct check *check, const struct packaged_file *file,
			const struct promises *promises)
{
	SCOPED(text_deinit) struct text subject = { 0 };
	struct evidence evidence = { .text = promises->lowest_sm ? promises->lowest_sm_claim :
								   "sm_arch" };
	struct finding finding = file->place;

	if (promises->lowest_sm)
		evidence.gpus = promised_gpus(promises) &
				~(coverage_served(&file->coverage) | file->coverage.unknown);
	each_gpu(row, evidence.gpus)
		text_join(&subject, " ", "%s",
			  row == ARCH_LATER ? "later" : cc_label(gpu_sm(row)).text);
	/* The variant's values have no suffixes. */
	vec_each(wanted, &promises->archs) {
		bool sass = !wanted->sass, ptx = !wanted->ptx;

		vec_each(entry, &file->archs) {
			sass |= entry->sass && entry->arch.sm == wanted->arch.sm;
			ptx |= entry->ptx && entry->arch.sm == wanted->arch.sm;
		}
		if (!sass)
			text_join(&subject, " ", "%s", arch_label("sm_", wanted->arch).text);
		if (!ptx)
			text_join(&subject, " ", "%s", arch_label("compute_", wanted->arch).text);
	}
	finding.subject = subject.data;
	if (subject.size)
		check_report(check, finding, RULE_PACKAGE_ARCH, &evidence);
}

/* A file answers to the innermost package that holds it, whose record comes first. */
void check_package(struct check *check, const struct package *package)
{
	SCOPED(promises_deinit) struct promises promises;
	size_t kept = 0;

	promises_init(&promises, package);
	vec_each(file, &check->packaged) {
		if (!package_holds(package, file->place.path)) {
			check->packaged.at[kept++] = *file;
			continue;
		}
		if (promises.driver)
			check_driver(check, file, &promises);
		vec_each(promise, &promises.toolkits)
			if (check_toolkit(check, file, promise))
				break;
		if (file->has_kernels)
			check_archs(check, file, &promises);
		vec_deinit(&file->archs);
	}
	/* One wheel of a release that was built without CUDA must not hide behind the others. */
	if (kept == check->packaged.count && check->options.archs) {
		struct finding finding =
			check_place_at(check, package->path, base_name(package->path));

		finding.severity = SEVERITY_WARNING;
		check_report(check, finding, RULE_NO_DEVICE_CODE, &(struct evidence){ 0 });
	}
	check->packaged.count = kept;
}
