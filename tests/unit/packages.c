/* Versions, markers and the built-in catalog. */
#include "model/package_version.h"
#include "package/catalog.h"
#include "test.h"

TEST(versions_are_ordered_as_pep_440_says)
{
	static const char *const rising[] = {
		"0.9",	       "1.0.dev1", "1.0a1.dev2", "1.0a1",     "1.0a12",		"1.0b2",
		"1.0b2.post3", "1.0rc1",   "1.0",	 "1.0+cu118", "1.0.post1.dev1", "1.0.post1",
		"1.0.1",       "1.9",	   "1.10",	 "2024.1",    "1!0.1",
	};

	for (size_t i = 0; i < COUNT_OF(rising); i++)
		for (size_t j = 0; j < COUNT_OF(rising); j++)
			assert_string_equal(
				label_printf(
					"%s %s %d", rising[i], rising[j],
					COMPARE(package_version_compare(rising[i], rising[j]), 0))
					.text,
				label_printf("%s %s %d", rising[i], rising[j], COMPARE(i, j)).text);
	assert_int_equal(package_version_compare("2.5", "2.5.0"), 0);
}

TEST(specifiers_admit_what_pip_and_conda_admit)
{
	static const char *const cases[][3] = {
		{ "2.5.1+cu118", "==2.5.1", "yes" }, { "2.5.1", "==2.5.1+cu118", "no" },
		{ "2.5.1", "==2.5.*", "yes" },	     { "2.50", "==2.5.*", "no" },
		{ "1.9", "~=1.4", "yes" },	     { "2.0", "~=1.4", "no" },
		{ "1.5.0", "~=1.4.2", "no" },	     { "12.4", ">=12,<13", "yes" },
		{ "13.0", ">=12,<13.0a0", "no" },    { "2.5.1", "!=2.5.*", "no" },
		{ "12.4.1", "12.4.*", "yes" },	     { "1.5", "1.0|>=2", "no" },
		{ "2.1", "1.0|>=2", "yes" },	     { "3", "", "yes" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(
			label_printf("%s %s %s", cases[i][0], cases[i][1],
				     package_version_is_in(cases[i][0], cases[i][1]) ? "yes" : "no")
				.text,
			label_printf("%s %s %s", cases[i][0], cases[i][1], cases[i][2]).text);
}

TEST(a_marker_holds_fails_or_cannot_be_told)
{
	const struct platform known = { { "3.10" }, "x86-64" }, unknown = { 0 };

	assert_int_equal(marker_holds("python_version < '3.9'", &known, ""), TRUTH_NO);
	assert_int_equal(marker_holds("python_version < '3.9'", &unknown, ""), TRUTH_UNKNOWN);
	assert_int_equal(
		marker_holds("platform_system == \"Linux\" and platform_machine == \"x86_64\"",
			     &known, ""),
		TRUTH_YES);
	assert_int_equal(
		marker_holds(
			"(os_name == 'nt' or python_version >= '3.9') and 'linux' in sys_platform",
			&known, ""),
		TRUTH_YES);
	assert_int_equal(marker_holds("extra == 'and-cuda'", &known, ""), TRUTH_NO);
	assert_int_equal(marker_holds("extra == 'and_cuda'", &known, "and-cuda"), TRUTH_YES);
}

TEST(every_built_in_record_loads)
{
	SCOPED(catalog_deinit) struct catalog catalog = { 0 };

	catalog_add_built_in(&catalog);
	vec_each(name, &catalog.names.keys)
		assert_true(catalog_releases(&catalog, name->bytes).count);
	assert_in_range(catalog.all.count, 400, 10000);
	assert_in_range(built_in_catalog().size, 1, 3000000);
	vec_each(record, &catalog.all) {
		assert_true(succeeded(record_load(*record)));
		assert_string_equal((*record)->package->version, (*record)->version);
	}
}
