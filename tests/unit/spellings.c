/* GPUs, drivers and architecture lists as people type them. */
#include "target/arch_list.h"
#include "target/parse.h"
#include "test.h"

static struct label target_words(const char *text)
{
	struct target target;
	AUTO(error_free) struct error *error = target_parse(text, &target);

	if (error)
		return label_printf("%s", error->message);
	return label_printf("%s %s", cc_label(target.sm).text,
			    version_label(target.driver.cuda).text);
}

TEST(gpus_are_known_as_nvidia_smi_and_people_spell_them)
{
	static const char *const cases[][2] = {
		{ "h100@535", "9.0 12.2" },
		{ "NVIDIA H100 80GB HBM3@535.183.01", "9.0 12.2" },
		{ "nvidia a100-sxm4-80gb @ 470", "8.0 11.4" },
		{ "Tesla V100-SXM2-16GB", "7.0 13.0" },
		{ "NVIDIA GeForce RTX 3090@R460", "8.6 11.2" },
		{ "3090@cuda12.4", "8.6 12.4" },
		{ "rtx4070tisuper@CUDA 12.8", "8.9 12.8" },
		{ "NVIDIA RTX 6000 Ada Generation@576.02", "8.9 12.9" },
		{ "Quadro RTX 6000@550", "7.5 12.4" },
		{ "A10@550", "8.6 12.4" },
		{ "GRID T4-4C@550", "7.5 12.4" },
		{ "SM_86@550", "8.6 12.4" },
		{ "12.0@580", "12.0 13.0" },
		{ "orin@cuda12.6", "8.7 12.6" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(target_words(cases[i][0]).text, cases[i][1]);
}

TEST(every_product_name_gives_its_capability_or_is_called_ambiguous)
{
	SCOPED(text_deinit) struct text table = { 0 };
	size_t count = 0, ambiguous = 0;

	read_whole("testdata/rules/gpu-products.tsv", &table);
	for (char *rest = strstr(table.data, "capability\n") + strlen("capability\n"), *row[2];
	     next_row(&rest, row, 2); count++) {
		struct label words = target_words(row[0]);

		if (strstr(words.text, "ambiguous GPU"))
			ambiguous++;
		else
			assert_string_equal(
				label_printf("%s: %s", row[0], strtok(words.text, " ")).text,
				label_printf("%s: %s", row[0], strtok(row[1], "\t")).text);
	}
	assert_int_equal(count, 481);
	assert_int_equal(ambiguous, 14);
	assert_string_equal(target_words("H100L-94C@550").text, "9.0 12.4");
}

TEST(a_doubtful_target_is_refused_with_the_near_ones)
{
	assert_contains(target_words("RTX 6000").text, "ambiguous GPU");
	assert_contains(target_words("h1000").text, "H100 (9.0)");
	assert_contains(target_words("8.5").text, "8.0, 8.6");
	assert_contains(target_words("h100@new").text, "unknown driver");
	assert_contains(target_words("orin@540.4").text, "does not tell its CUDA version");
}

static struct label list_words(const char *text, enum dialect dialect)
{
	SCOPED(arch_list_deinit) struct arch_list list = { 0 };
	SCOPED(text_deinit) struct text words = { 0 };
	AUTO(error_free) struct error *error =
		arch_list_parse(text, dialect, VERSION(12, 4), &list);

	if (error)
		return label_printf("%s", error->message);
	vec_each(entry, &list.entries)
		text_join(&words, " ", "%s:%s%s%s", arch_label("", entry->arch).text,
			  entry->sass ? "S" : "", entry->ptx ? "P" : "", entry->lto ? "L" : "");
	return label_printf("%s", text_string(&words));
}

TEST(lists_are_read_in_every_spelling)
{
	static const char *const cases[][2] = {
		{ "80;86-real;75-virtual;90a", "75:P 80:SP 86:S 90a:SP" },
		{ "-DCMAKE_CUDA_ARCHITECTURES=\"80-REAL;90\"", "80:S 90:SP" },
		{ "80\r\n\r\n90\r\n", "80:SP 90:SP" },
		{ "all-major", "50:S 60:S 70:S 80:S 90:SP" },
		{ "7.5 8.0;9.0a;12.0+PTX", "75:S 80:S 90a:S 120:SP" },
		{ "export TORCH_CUDA_ARCH_LIST='turing;Ampere+Tegra'", "75:SP 87:S" },
		{ "['sm_90', 'sm_120', 'compute_120']", "90:S 120:SP" },
		{ "nvcc -O3 -gencode arch=compute_80,code=[sm_80,compute_80] \\\n a.cu", "80:SP" },
		{ "-gencode=arch=compute_100f,code=sm_100", "100f:S" },
		{ "--generate-code arch=compute_80,code=lto_80", "80:L" },
		{ "-arch=sm_90a", "90:P 90a:SP" },
		{ "-arch compute_80 -code sm_86", "86:S" },
		{ "cuda_arch=80,90a", "80:SP 90a:SP" },
		{ "cc80,cc90", "80:S 90:SP" },
		{ "arch=compute_80,code=sm_80;arch=compute_90,code=sm_90", "80:S 90:S" },
		{ "-arch=sm_80 -arch=sm_90", "90:SP" },
		{ "-arch=compute_100a", "100:P 100a:P" },
		{ "8.6(8.0)", "86:S" },
		{ "-code=sm_86 -arch=compute_80", "86:S" },
		{ "Rubin", "107:SP" },
		{ "Ampere+PTX", "80:S 86:SP" },
		{ "\xef\xbb\xbf"
		  "7.5,\r\n\r\n8.0+ptx\r\n",
		  "75:S 80:SP" },
		{ "nvidia :: sm_arch :: 90_real, 120_virtual", "90:S 120:P" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(list_words(cases[i][0], DIALECT_AUTO).text, cases[i][1]);
	assert_string_equal(list_words("8.0,9.0a", DIALECT_EASYBUILD).text, "80:S 90a:SP");
}

TEST(a_wrong_list_points_at_the_word)
{
	assert_string_equal(list_words("80;86-rael", DIALECT_AUTO).text,
			    "\"86-rael\" is not an architecture\n  80;86-rael\n     ^^^^^^^");
	assert_contains(list_words("85", DIALECT_AUTO).text, "any toolkit has built");
	assert_contains(list_words("80a", DIALECT_AUTO).text, "has a suffix");
	assert_contains(list_words("native", DIALECT_AUTO).text, "depends on the machine");
	assert_contains(list_words("-gencode arch=compute_90,code=sm_80", DIALECT_AUTO).text,
			"is older than");
	assert_contains(list_words("-gencode arch=compute_90a,code=sm_100", DIALECT_AUTO).text,
			"nvcc refuses");
	assert_contains(list_words(" ; ", DIALECT_AUTO).text, "names no architecture");
}

TEST(any_list_survives_the_spellings_that_can_say_it)
{
	static const enum dialect exact[] = { DIALECT_CMAKE, DIALECT_NVCC, DIALECT_ARCH_LIST,
					      DIALECT_CUPY, DIALECT_WHEELNEXT };

	for (uint64_t round = 0, seed = 1; round < 500; round++) {
		SCOPED(vec_deinit) arch_entries entries = { 0 };
		SCOPED(text_deinit) struct text spelled = { 0 };

		for (unsigned left = 1 + random_below(&seed, 6); left--;) {
			struct arch arch = {
				arch_table[random_below(&seed, (uint32_t)arch_count)].sm,
				"\0af"[round % 3]
			};
			unsigned kinds = 1 + random_below(&seed, 3);

			if (!arch_first_toolkit(arch))
				arch.suffix = 0;
			arch_entries_add(&entries, (struct arch_entry){ .arch = arch,
									.sass = kinds & 1,
									.ptx = kinds & 2 });
		}
		assert_true(arch_entries_spell(&entries, exact[round % COUNT_OF(exact)], &spelled));
	}
}
