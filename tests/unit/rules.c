/* One test for each rule of fatscan-rules(7) that decides a verdict. */
#include "predict/coverage.h"
#include "test.h"

#define EXPECT(library, target, verdict) \
	assert_string_equal(verdict_words(library, target).text, verdict)
#define NO_IMAGE "fails 209 no-image"

TEST(rule_01_each_container_is_decided_alone)
{
	EXPECT("sm_75 sm_80 | sm_75 sm_90", "a100", "partial 209 no-image");
	EXPECT("sm_75 sm_80 | sm_75 sm_90", "t4", "native sm_75");
	EXPECT("sm_80 | compute_75", "a100", "jit compute_75");
}

TEST(rule_02_sass_serves_later_minors_of_its_major)
{
	EXPECT("sm_70", "7.5", "native sm_70");
	EXPECT("sm_86", "8.9", "native sm_86");
	EXPECT("sm_100", "10.3", "native sm_100");
	EXPECT("sm_86", "8.0", NO_IMAGE);
	EXPECT("sm_89", "9.0", NO_IMAGE);
}

TEST(rule_03_tegra_shares_no_sass)
{
	EXPECT("sm_70", "7.2", NO_IMAGE);
	EXPECT("sm_72", "7.5", NO_IMAGE);
	EXPECT("sm_80", "orin@cuda12.6", NO_IMAGE " (orin-isolated)");
	EXPECT("sm_87", "orin@cuda12.6", "native sm_87");
}

TEST(rule_04_orin_shares_sass_from_13_2)
{
	EXPECT("sm_80", "orin@cuda13.1", NO_IMAGE " (orin-isolated)");
	EXPECT("sm_80", "orin@cuda13.2", "native sm_80 (orin-shares)");
	EXPECT("sm_87", "8.9@580", NO_IMAGE);
	EXPECT("sm_87", "8.9@595", "unknown doubtful-fit");
}

TEST(rule_05_plain_ptx_serves_every_later_gpu)
{
	EXPECT("compute_50", "12.0", "jit compute_50");
	EXPECT("compute_90", "8.9", NO_IMAGE);
	EXPECT("compute_72", "h100@580", "jit compute_72");
	EXPECT("compute_72", "h100@590", NO_IMAGE);
	EXPECT("compute_72", "h100@575", "unknown doubtful-fit");
}

TEST(rule_06_suffixes_and_families)
{
	EXPECT("sm_90a compute_90a", "9.0", "native sm_90a");
	EXPECT("sm_100a compute_100a", "10.3", NO_IMAGE);
	EXPECT("sm_100f", "10.7", "native sm_100f");
	EXPECT("sm_103f", "10.0", NO_IMAGE);
	EXPECT("compute_100f", "12.0", NO_IMAGE);
	EXPECT("sm_100 sm_100f", "11.0", NO_IMAGE);
	EXPECT("sm_101", "11.0@cuda12.9", "native sm_101");
	EXPECT("sm_101", "11.0@cuda13.0", "unknown doubtful-fit");
	EXPECT("sm_101", "11.0@cuda13.2", "native sm_101 (thor-alias)");
}

TEST(rule_07_any_sass_beats_any_ptx)
{
	EXPECT("compute_89 sm_80", "8.9", "native sm_80");
	EXPECT("compute_80@8.8 sm_80", "a100@535", "native sm_80");
}

TEST(rule_08_the_highest_number_wins)
{
	EXPECT("sm_86 sm_80", "8.9", "native sm_86");
	EXPECT("sm_80 sm_86", "8.9", "native sm_86");
	EXPECT("compute_80 compute_75", "9.0", "jit compute_80");
	EXPECT("sm_100 sm_100a sm_100f", "10.0", "native sm_100a");
	EXPECT("sm_100 sm_100a sm_100f", "10.3", "native sm_100f");
}

TEST(rule_09_ties_go_to_the_first_unless_it_is_the_gpus_own_ptx)
{
	EXPECT("sm_80@12.0 sm_80@13.0", "a100@535", "native sm_80");
	EXPECT("compute_80@8.8 compute_80@8.0", "a100@535", "jit compute_80");
	EXPECT("compute_80@8.0 compute_80@8.8", "h100@535", "jit compute_80");
}

TEST(rule_10_there_is_no_second_try)
{
	EXPECT("compute_80@8.0 compute_90@8.8", "h100@535",
	       "fails 222 ptx-too-new (no-second-try)");
	EXPECT("compute_80@8.0 compute_90@9.1", "h100@580", "fails 222 ptx-too-new");
	EXPECT("compute_80 compute_90a", "b200@570", "jit compute_80 (suffix-skipped)");
}

TEST(rule_11_a_device_link_falls_back_on_the_inputs_that_have_an_image)
{
	EXPECT("link sm_80 | input compute_80 | input compute_75", "a100", "native sm_80");
	EXPECT("link sm_80 | input compute_80 | input compute_80", "h100", "jit compute_80");
	EXPECT("link sm_80 | input compute_80 | input sm_80", "h100", "partial 500 no-image");
	EXPECT("link sm_80 | input sm_80 | input sm_80", "h100", "fails 500 no-image");
	EXPECT("link sm_80 | input compute_80@9.1 | input sm_80", "h100@580",
	       "fails 222 ptx-too-new");
	EXPECT("link | input compute_80", "h100", "jit compute_80");
}

TEST(rule_12_other_kinds_of_image)
{
	EXPECT("lto_80", "a100", "none");
	EXPECT("lto_80 sm_75", "a100", NO_IMAGE);
	EXPECT("tile_100 sm_80", "b200", "unknown unknown-image");
	EXPECT("tile_100", "h100@580", NO_IMAGE);
	EXPECT("odd_80 sm_75", "a100", "unknown unknown-image");
	EXPECT("odd_80 sm_80", "a100", "native sm_80");
}

TEST(rule_13_the_linkers_ranking_is_not_the_drivers)
{
	EXPECT("sm_80 compute_86", "8.6", "native sm_80");
	EXPECT("sm_100@12.8", "10.3@580", "native sm_100");
}

TEST(rule_14_a_container_without_kernels_is_still_registered)
{
	EXPECT("runtime=11.0 kernel= compute_60@7.4", "a100@470", "none");
	EXPECT("runtime=11.0 kernel= compute_60@7.4", "a100@460", "fails 222 ptx-too-new process");
	EXPECT("sm_80 | kernel= sm_52", "a100@525", "native sm_80");
	EXPECT("toolkit=11.0 runtime=11.0 sm_80 | stub kernel= compute_52@7.4", "a100@460",
	       "native sm_80");
}

TEST(rule_15_ptx_needs_a_driver_that_reads_its_isa)
{
	EXPECT("compute_80@8.2", "a100@535", "jit compute_80");
	EXPECT("compute_80@8.3", "a100@535", "fails 222 ptx-too-new");
	EXPECT("toolkit=12.6 compute_80", "a100@555", "jit compute_80");
	EXPECT("compute_80@7.1", "a100@450", "fails 218 ptx-too-new process");
	EXPECT("version=8.0 compute_80@9.9", "h100@580", "jit compute_80");
	EXPECT("version=9.9 compute_80@8.0", "h100@580", "fails 222 ptx-too-new");
	EXPECT("compute_80@9.9", "a100@700", "unknown newer-than-tables");
}

TEST(rule_16_sass_needs_a_driver_of_its_major)
{
	EXPECT("sm_80@12.9", "a100@525", "native sm_80");
	EXPECT("sm_80@11.8", "a100@450.80.02", "native sm_80");
	EXPECT("sm_80@11.8", "a100@450.51.06", "fails 200 sass-too-new");
	EXPECT("sm_80@13.0", "a100@575", "fails 200 sass-too-new");
	EXPECT("sm_70@10.2", "v100@418", "fails 200 sass-too-new");
	EXPECT("sm_70@9.0", "v100@580", "native sm_70");
}

TEST(rule_17_zstd_needs_driver_550)
{
	EXPECT("zstd sm_80", "a100@545", "fails 200 zstd-unsupported");
	EXPECT("zstd sm_80", "a100@550", "native sm_80");
	EXPECT("lz4 sm_80", "a100@525", "native sm_80");
	EXPECT("sm_80 zstd compute_80", "a100@535", "native sm_80 (unchosen-zstd)");
}

TEST(rule_18_a_cubin_for_another_major_than_its_header)
{
	EXPECT("cubin=75 sm_80", "a100", "fails 300 arch-mismatch");
}

TEST(rule_19_the_limits_are_those_of_libcuda)
{
	AUTO(file_free) struct file *file = library_of("compute_80@8.4");
	struct target compat = target_of("a100@535");

	compat.driver.cuda = VERSION(12, 4);
	assert_int_equal(load_container(file->containers.at, &compat, false).outcome, OUTCOME_JIT);
}

TEST(rule_20_a_runtime_of_a_newer_major_stops_everything)
{
	EXPECT("runtime=13.0 sm_90", "h100@575", "fails 35 runtime-too-new file");
	EXPECT("runtime=12.9 sm_90", "h100@525", "native sm_90");
}

TEST(rule_21_drivers_drop_old_gpus)
{
	EXPECT("sm_70", "v100@580", "native sm_70");
	EXPECT("sm_70", "v100@590", "fails 100 gpu-dropped file");
	EXPECT("sm_35@11.4", "k80@495", "fails 100 gpu-dropped file");
}

TEST(rule_22_a_driver_older_than_the_gpu)
{
	EXPECT("compute_80@7.0", "h100@470", "fails 100 gpu-too-new file (no-device)");
	EXPECT("compute_80", "13.0", "unknown newer-than-tables");
}

TEST(rule_24_the_jit_variables)
{
	EXPECT("sm_80 compute_80", "a100 CUDA_FORCE_PTX_JIT=1", "jit compute_80");
	EXPECT("sm_80", "a100 CUDA_FORCE_JIT=1", NO_IMAGE);
	EXPECT("sm_80", "a100@535 CUDA_FORCE_JIT=1", NO_IMAGE " (setting-error)");
	EXPECT("compute_80", "a100 CUDA_DISABLE_PTX_JIT=1", "fails 223 jit-disabled");
	EXPECT("sm_80 compute_80", "a100 CUDA_FORCE_PTX_JIT=0 CUDA_FORCE_JIT=1", "native sm_80");
	EXPECT("sm_80", "a100 CUDA_FORCE_JIT=1 CUDA_DISABLE_JIT=1", NO_IMAGE);
	EXPECT("sm_80 compute_80", "a100 CUDA_FORCE_JIT=1 CUDA_DISABLE_JIT=1",
	       "fails 223 jit-disabled");
}

#define ONE_BAD "sm_80@11.0 | compute_80@8.8"

TEST(rule_25_when_loading_is_lazy)
{
	EXPECT("runtime=11.8 " ONE_BAD, "a100@535", "partial 222 ptx-too-new");
	EXPECT("runtime=11.8 " ONE_BAD, "a100@530", "fails 222 ptx-too-new process");
	EXPECT("runtime=11.8 " ONE_BAD, "a100@530 CUDA_MODULE_LOADING=LAZY",
	       "partial 222 ptx-too-new");
	EXPECT("runtime=11.8 " ONE_BAD, "a100@510 CUDA_MODULE_LOADING=LAZY",
	       "fails 222 ptx-too-new process");
	EXPECT("runtime=11.3 " ONE_BAD, "a100@535", "fails 222 ptx-too-new process");
	EXPECT("runtime=11.8 windows " ONE_BAD, "a100@535", "fails 222 ptx-too-new process");
	EXPECT("runtime=11.8 " ONE_BAD " managed", "a100@535", "fails 222 ptx-too-new process");
}

TEST(rule_26_how_far_a_failure_spreads)
{
	EXPECT("runtime=12.0 " ONE_BAD, "a100@525", "partial 222 ptx-too-new");
	EXPECT("runtime=11.3 static " ONE_BAD, "a100@535", "fails 222 ptx-too-new file");
	EXPECT("runtime=11.3 sm_80 | sm_90", "a100@535", "partial 209 no-image");
}

#define CUCIM(toolkit) \
	"toolkit=" toolkit " runtime=" toolkit " kernel= input sm_60 compute_60 | link sm_60"

TEST(rule_27_the_cucim_case)
{
	EXPECT(CUCIM("11.5"), "rtx3090@460", "fails 222 ptx-too-new process");
	EXPECT(CUCIM("11.5"), "rtx3090@495", "none");
	EXPECT(CUCIM("11.5"), "p100@460", "none");
	EXPECT(CUCIM("11.0"), "rtx3090@460", "none");
}

TEST(rule_28_old_runtimes_number_errors_differently)
{
	assert_int_equal(cuda_status_number(CUDA_NO_KERNEL_IMAGE, VERSION(9, 2)), 48);
	assert_int_equal(cuda_status_number(CUDA_NO_KERNEL_IMAGE, VERSION(10, 2)), 209);
}

TEST(embedded_code_counts_only_where_nothing_registered_has_kernels)
{
	EXPECT("embedded sm_75 | embedded sm_80 | embedded compute_75", "a100", "native sm_80");
	EXPECT("embedded sm_75 | embedded sm_90", "a100", NO_IMAGE);
	EXPECT("sm_75 | embedded sm_80", "a100", NO_IMAGE);
}

TEST(a_gap_between_served_gpus_is_told_from_the_others)
{
	AUTO(file_free) struct file *file =
		library_of("sm_80 | sm_75 sm_90 | sm_75 | sm_90 | sm_90 | sm_90a | compute_80@8.8");
	struct target target = target_of("a100@535");
	const size_t gaps[GAP_COUNT] = { 1, 1, 1, 2, 1 };
	SCOPED(profile_deinit) struct profile profile;

	profile_init(&profile, file);

	struct verdict verdict = verdict_on(&profile, &target, NULL);
	assert_memory_equal(verdict.gaps, gaps, sizeof(gaps));
	assert_ptr_equal(verdict.culprit, &file->containers.at[1]);
}

TEST(the_driver_floor_is_that_of_sass_and_jit_has_its_own)
{
	AUTO(file_free) struct file *file =
		library_of("toolkit=12.9 runtime=12.9 sm_75 compute_80");
	SCOPED(profile_deinit) struct profile profile;

	profile_init(&profile, file);
	assert_int_equal(coverage_of(&profile).floor, VERSION(12, 0));
	assert_int_equal(coverage_of(&profile).jit_floor, VERSION(12, 9));
}
