/* The rules against what others saw on GPUs, and against what NVIDIA's linker does. */
#include "predict/fit.h"
#include "test.h"

static const char *predict_case(const char *build, const char *target_words)
{
	AUTO(file_free) struct file *file = library_of(build);
	struct target target = target_of(target_words);
	SCOPED(profile_deinit) struct profile profile;

	profile_init(&profile, file);

	struct verdict verdict = verdict_on(&profile, &target, NULL);
	/* The user sees the error whether one container fails or all do. */
	if (verdict.kind == (file->containers.count > 1 ? VERDICT_PARTIAL : VERDICT_FAILS))
		return cuda_status_name(verdict.cause.status);
	return verdict_names[verdict.kind];
}

static const char *expected_of(const char *id, const char *reported)
{
	/* Disputed by other reports; the output says that it is (rule 4). */
	if (same_text(id, "F26"))
		return "cudaErrorNoKernelImageForDevice";
	/* It loaded, and failed for another cause. */
	if (same_text(id, "F27"))
		return "jit";
	return same_text(reported, "cudaErrorSymbolNotFound") ? "cudaErrorNoKernelImageForDevice" :
								reported;
}

TEST(field_cases_are_predicted)
{
	enum { ID, TARGET, VARIABLE, OUTCOME, BUILD, SOURCE, COLUMNS };
	SCOPED(text_deinit) struct text table = { 0 };
	size_t count = 0;

	read_whole("testdata/rules/field-cases.tsv", &table);
	for (char *rest = table.data, *row[COLUMNS]; next_row(&rest, row, COLUMNS); count++) {
		struct label target = label_printf(*row[VARIABLE] == '-' ? "%s%.0s" : "%s %s",
						   row[TARGET], row[VARIABLE]);

		assert_string_equal(
			label_printf("%s %s", row[ID], predict_case(row[BUILD], target.text)).text,
			label_printf("%s %s", row[ID], expected_of(row[ID], row[OUTCOME])).text);
	}
	assert_int_equal(count, 29);
}

/* Where driver 595 is not predicted to do as the linker does, and why. */
static enum fit expected_fit(enum image_kind kind, struct arch image, struct arch target,
			     bool taken)
{
	bool same_gpu = image.sm == target.sm || (image.sm == SM_THOR_OLD && target.sm == SM_THOR);

	/* Rule 13: the linker takes an "a" image only when asked for an "a" target. */
	if (image.suffix == 'a' && !target.suffix && same_gpu)
		return FIT_YES;
	/* Rule 4: the linker takes a Tegra's SASS for 8.9, but no driver has been seen to. */
	if (kind == IMAGE_SASS && (image.sm == 87 || image.sm == 88) && target.sm == 89)
		return FIT_DOUBTFUL;
	return taken ? FIT_YES : FIT_NO;
}

TEST(candidates_on_driver_595_are_those_of_nvlink_13_2)
{
	SCOPED(text_deinit) struct text table = { 0 };
	size_t count = 0;

	read_whole("testdata/rules/linker-candidates.tsv", &table);
	for (char *rest = table.data, *row[2]; next_row(&rest, row, 2);) {
		const char *targets =
			"75 80 86 87 88 89 90 90a 100 100a 103 103a 110 110a 120 120a 121 121a";
		enum image_kind kind = starts_with(row[0], "sm_") ? IMAGE_SASS : IMAGE_PTX;
		struct arch image, target;

		assert_true(arch_skip(&(const char *){ strchr(row[0], '_') + 1 }, &image));
		for (; arch_skip(&targets, &target); targets = skip_spaces(targets), count++) {
			bool taken = strstr(label_printf(" %s ", row[1]).text,
					    label_printf(" %s ", arch_label("", target).text).text);
			struct label pair =
				label_printf("%s on %s", row[0], arch_label("", target).text);

			assert_string_equal(
				label_printf("%s: %d", pair.text,
					     image_fit(kind, image, target.sm, VERSION(13, 2)))
					.text,
				label_printf("%s: %d", pair.text,
					     expected_fit(kind, image, target, taken))
					.text);
		}
	}
	assert_int_equal(count, 68 * 18);
}
