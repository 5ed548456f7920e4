/* Names from the input: how they are shown, and how files pair across releases. */
#include "audit/path_key.h"
#include "base/demangle.h"
#include "probe/machine.h"
#include "probe/setup.h"
#include "report/escape.h"
#include "test.h"

static struct label escaped(const char *raw, enum output_format format)
{
	SCOPED(text_deinit) struct text text = { 0 };

	escape_into(&text, raw, format);
	return label_printf("%s", text_string(&text));
}

/* Frees @text. */
static struct label kept(char *text)
{
	AUTO(free) char *owned = text;

	return label_printf("%s", owned);
}

TEST(names_stay_text_in_every_format)
{
	assert_string_equal(escaped("a\033[2J\n\xff", OUTPUT_TEXT).text, "a\\x1b[2J\\x0a\\xff");
	assert_string_equal(escaped("caf\xc3\xa9\xe2\x80\xa8", OUTPUT_TEXT).text,
			    "caf\xc3\xa9\\u2028");
	assert_string_equal(escaped("<b a='\"&'>", OUTPUT_HTML).text,
			    "&lt;b a=&#39;&#34;&amp;&#39;&gt;");
	assert_string_equal(escaped("[a](b)|`c`<d>", OUTPUT_MARKDOWN).text,
			    "\\[a\\](b)\\|\\`c\\`&lt;d&gt;");
	assert_string_equal(escaped("=1+1\tx", OUTPUT_TSV).text, "\\x3d1+1\\x09x");
}

TEST(a_key_drops_what_changes_between_builds)
{
	static const char *const pairs[][2] = {
		{ "lib/python3.12/site-packages/a/b.cpython-312-x86_64-linux-gnu.so", "a/b.so" },
		{ "a/b.cp313-win_amd64.pyd", "a/b.pyd" },
		{ "a.libs/libc-3f3c6934.so.11.0.221", "a.libs/libc.so" },
		{ "cucim.kit.cuslide@21.10.01.so", "cucim.kit.cuslide.so" },
		{ "libbitsandbytes_cuda118.so", "libbitsandbytes_cuda118.so" },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		assert_string_equal(kept(path_key(pairs[i][0])).text, pairs[i][1]);
}

TEST(kernels_are_demangled_and_grouped_by_template)
{
	assert_string_equal(kept(demangle("_Z3addIfEvPT_S0_")).text, "add<float>(float*, float)");
	assert_string_equal(kept(demangle_template("_Z3addIfEvPT_S0_")).text, "add<>");
	assert_string_equal(kept(demangle("plain")).text, "plain");
}

TEST(rule_34_the_kernel_module_has_two_wordings)
{
	assert_string_equal(
		kernel_module_number(
			"NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.183.01  Sun May 12\nGCC version: 12.2.0")
			.text,
		"535.183.01");
	assert_string_equal(
		kernel_module_number(
			"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release")
			.text,
		"580.65.06");
	assert_string_equal(kernel_module_number("GCC version: 12.2.0").text, "");
}
