#include "report/archs.h"

#include <stdio.h>

#include "report/file.h"
#include "report/format.h"

static const char *const dialect_words[DIALECT_COUNT] = {
	NULL,
	"CMake",
	"PyTorch (TORCH_CUDA_ARCH_LIST)",
	"nvcc flags",
	"get_arch_list()",
	"EasyBuild",
	"Spack",
	"CuPy",
	"a wheel variant",
};

static bool entry_has(const struct arch_entry *entry, enum image_kind kind)
{
	if (kind == IMAGE_SASS)
		return entry->sass;
	return kind == IMAGE_PTX ? entry->ptx : entry->lto;
}

static const char *const kind_words[] = {
	[IMAGE_SASS] = "SASS", [IMAGE_PTX] = "PTX", [IMAGE_LTO] = "LTO IR"
};

static void add_kind(struct text *line, const arch_entries *entries, enum image_kind kind)
{
	bool is_first = true;

	vec_each(entry, entries) {
		if (!entry_has(entry, kind))
			continue;
		if (is_first)
			text_join(line, "; ", "%s", kind_words[kind]);
		text_printf(line, " %s",
			    image_label(&(struct image){ kind, .arch = entry->arch }).text);
		is_first = false;
	}
}

void page_list_reading(struct page *page, const struct arch_list *list, unsigned toolkit)
{
	SCOPED(arch_list_deinit) struct arch_list expanded = { 0 };
	SCOPED(text_deinit) struct text line = { 0 };
	const char *dialect = dialect_words[list->dialect];
	bool is_per_file = list->needs_toolkit;

	if (is_per_file && toolkit &&
	    succeeded(arch_list_parse(list->text, list->dialect, toolkit, &expanded)))
		list = &expanded;
	for (enum image_kind kind = IMAGE_SASS; kind <= IMAGE_LTO; kind++)
		add_kind(&line, &list->entries, kind);
	if (is_per_file && toolkit)
		page_say(page, "Read as %s, for the toolkit that built each file; for CUDA %s: %s",
			 dialect, version_label(toolkit).text, text_string(&line));
	else if (is_per_file)
		page_say(page, "Read as %s, for the toolkit that built each file", dialect);
	else
		page_say(page, "Read as %s: %s", dialect, text_string(&line));
}

static struct label entry_name(const struct arch_entry *entry)
{
	if (entry->sass)
		return arch_label("sm_", entry->arch);
	return arch_label(entry->ptx ? "compute_" : "lto_", entry->arch);
}

struct label words_substitute(struct substitute substitute)
{
	return arch_label(substitute.by_jit ? "compute_" : "sm_", substitute.arch);
}

struct phrase words_unbuildable(const struct arch_entry *entry, unsigned toolkit)
{
	SCOPED(text_deinit) struct text text = { 0 };
	struct arch obstacle = arch_entry_obstacle(entry, toolkit);
	struct label name =
		arch_equal(obstacle, entry->arch) ?
			entry_name(entry) :
			label_printf("%s, the source of %s,", arch_label("compute_", obstacle).text,
				     entry_name(entry).text);
	unsigned first = arch_first_toolkit(obstacle);
	struct substitute substitute = arch_equal(obstacle, entry->arch) ?
					       toolkit_substitute(entry, toolkit) :
					       (struct substitute){ 0 };

	if (!first)
		text_printf(&text, "%s is newer than this fatscan's tables, and not in CUDA %s",
			    name.text, version_label(toolkit).text);
	else if (toolkit < first)
		text_printf(&text, "%s needs CUDA %s or newer", name.text,
			    version_label(first).text);
	else
		text_printf(&text, "%s was dropped: CUDA %s is the last that builds it", name.text,
			    version_label(arch_find(obstacle.sm)->last_toolkit).text);
	if (substitute.arch.sm)
		text_printf(&text, "; with %s, %s serves that GPU%s", version_label(toolkit).text,
			    words_substitute(substitute).text, substitute.by_jit ? " by JIT" : "");
	return words_head(text.data, 400);
}

static struct label toolkit_range(struct arch arch)
{
	unsigned first = arch_first_toolkit(arch),
		 last = first ? arch_find(arch.sm)->last_toolkit : 0;

	if (!first)
		return label_printf("not known");
	return last ? words_toolkits(first, last) :
		      label_printf("%s and newer", version_label(first).text);
}

static void print_entries(struct page *page, const arch_entries *entries)
{
	SCOPED(table_deinit) struct table table = { 0 };

	table_headings(&table, "arch|builds|toolkits|generation|for example");
	vec_each(entry, entries) {
		const struct arch_facts *facts = arch_find(entry->arch.sm);
		SCOPED(text_deinit) struct text kinds = { 0 };

		table_text(&table, arch_label("", entry->arch).text);
		for (enum image_kind kind = IMAGE_SASS; kind <= IMAGE_LTO; kind++)
			if (entry_has(entry, kind))
				text_join(&kinds, ", ", "%s", kind_words[kind]);
		table_text(&table, kinds.data);
		table_text(&table, toolkit_range(entry->arch).text);
		table_text(&table, facts ? facts->generation : NULL);
		table_text(&table, facts ? facts->examples : NULL);
	}
	page_gap(page);
	table_flush(&table, page);
	page_gap(page);
}

static void print_list(struct page *page, const struct arch_list *list, unsigned toolkit)
{
	struct coverage coverage = arch_entries_coverage(&list->entries, toolkit);

	page_list_reading(page, list, 0);
	print_entries(page, &list->entries);
	if (coverage_served(&coverage))
		page_coverage(page, &coverage, gpus_all());
	page_gap(page);
	vec_each(entry, &list->entries)
		if (toolkit && !arch_entry_buildable(entry, toolkit))
			page_tagged(page, TONE_BAD, "CANNOT", "%s",
				    words_unbuildable(entry, toolkit).text);
	if (toolkit && toolkit_builds_all(&list->entries, toolkit))
		page_tagged(page, TONE_GOOD, "OK", "CUDA %s builds all of it",
			    version_label(toolkit).text);
}

static void print_toolkit(struct page *page, const struct release *release)
{
	SCOPED(vec_deinit) arch_entries entries = { 0 };
	SCOPED(table_deinit) struct table table = { 0 };

	page_say(
		page,
		"CUDA %s writes PTX ISA %s and builds sm_%u by default. Its SASS needs driver %s, and its PTX %s.",
		version_label(release->cuda).text, version_label(release->ptx_isa).text,
		release->default_sm, words_branch(release_oldest_driver(release->cuda)).text,
		words_branch(release_for_ptx(release->ptx_isa)->cuda).text);
	toolkit_entries(release->cuda, &entries);
	table_headings(&table, "capability|targets|generation|for example");
	for (size_t i = 0; i < entries.count;) {
		SCOPED(text_deinit) struct text targets = { 0 };
		const struct arch_facts *facts = arch_find(entries.at[i].arch.sm);

		for (; i < entries.count && entries.at[i].arch.sm == facts->sm; i++)
			text_join(&targets, " ", "%s", arch_label("sm_", entries.at[i].arch).text);
		table_text(&table, cc_label(facts->sm).text);
		table_text(&table, targets.data);
		table_text(&table, facts->generation);
		table_text(&table, facts->examples);
	}
	page_gap(page);
	table_flush(&table, page);
}

void text_archs(struct page *page, const struct results *results)
{
	/* A rewritten list is for a build to read: the user's own words, or ours. */
	if (results->rewritten && *results->rewritten)
		fprintf(page->out, "%s\n", results->rewritten);
	else if (!results->list)
		print_toolkit(page, release_find(results->toolkit));
	else if (!results->rewritten)
		print_list(page, results->list, results->toolkit);
}
