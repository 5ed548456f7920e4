/* Writing architecture lists: in another tool's spelling, or as they were but for what a toolkit
 * cannot build. */
#include "target/arch_list.h"

static struct label dotted(struct arch arch)
{
	return label_printf("%s%.1s", cc_label(arch.sm).text, &arch.suffix);
}

static void spell_gencode(const struct arch_entry *entry, const char *separator, const char *flag,
			  struct text *text)
{
	const char *const prefixes[] = { entry->sass ? "sm_" : NULL, entry->ptx ? "compute_" : NULL,
					 entry->lto ? "lto_" : NULL };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (prefixes[i])
			text_join(text, separator, "%sarch=%s,code=%s", flag,
				  arch_label("compute_", entry->arch).text,
				  arch_label(prefixes[i], entry->arch).text);
}

static void spell_entry(const struct arch_entry *entry, enum dialect dialect, struct text *text)
{
	struct label number = arch_label("", entry->arch);

	if (dialect == DIALECT_NVCC || dialect == DIALECT_CUPY) {
		spell_gencode(entry, dialect == DIALECT_NVCC ? " " : ";",
			      dialect == DIALECT_NVCC ? "-gencode=" : "", text);
		return;
	}
	if (!entry->sass && !entry->ptx)
		return;
	switch (dialect) {
	case DIALECT_TORCH:
		text_join(text, ";", "%s%s", dotted(entry->arch).text, entry->ptx ? "+PTX" : "");
		break;
	case DIALECT_EASYBUILD:
		text_join(text, ",", "%s", dotted(entry->arch).text);
		break;
	case DIALECT_SPACK:
		text_join(text, ",", "%s%s", text->size ? "" : "cuda_arch=", number.text);
		break;
	case DIALECT_ARCH_LIST:
		if (entry->sass)
			text_join(text, " ", "sm_%s", number.text);
		if (entry->ptx)
			text_join(text, " ", "compute_%s", number.text);
		break;
	case DIALECT_WHEELNEXT:
		if (entry->sass)
			text_join(text, ", ", "nvidia :: sm_arch :: %s_real", number.text);
		if (entry->ptx)
			text_join(text, ", ", "nvidia :: sm_arch :: %s_virtual", number.text);
		break;
	default:
		text_join(text, ";", "%s%s", number.text,
			  !entry->ptx  ? "-real" :
			  !entry->sass ? "-virtual" :
					 "");
	}
}

bool arch_entries_spell(const arch_entries *entries, enum dialect dialect, struct text *ret)
{
	SCOPED(arch_list_deinit) struct arch_list again = { 0 };

	vec_each(entry, entries)
		spell_entry(entry, dialect, ret);
	if (!succeeded(arch_list_parse(text_string(ret), dialect, 0, &again)) ||
	    again.entries.count != entries->count)
		return false;
	vec_each(entry, entries) {
		const struct arch_entry *read = arch_entries_find(&again.entries, entry->arch);

		if (!read || read->sass != entry->sass || read->ptx != entry->ptx ||
		    read->lto != entry->lto)
			return false;
	}
	return true;
}

void arch_list_filter(const struct arch_list *list, unsigned toolkit, struct text *ret,
		      arch_entries *ret_kept)
{
	const struct arch_item *items = list->items.at;
	bool any = false;

	text_add(ret, list->text, items[0].start);
	for (size_t i = 0; i < list->items.count; i++) {
		SCOPED(vec_deinit) arch_entries kept = { 0 };
		SCOPED(text_deinit) struct text respelled = { 0 };

		vec_each(entry, &items[i].entries) {
			if (!arch_entry_buildable(entry, toolkit))
				continue;
			arch_entries_add(&kept, *entry);
			arch_entries_add(ret_kept, *entry);
		}
		if (!kept.count && items[i].entries.count)
			continue;
		/* Each item keeps the separator that stood before it. */
		if (any)
			text_add(ret, list->text + items[i - 1].end,
				 items[i].start - items[i - 1].end);
		if (kept.count == items[i].entries.count)
			text_add(&respelled, list->text + items[i].start,
				 items[i].end - items[i].start);
		else
			arch_entries_spell(&kept, list->dialect, &respelled);
		text_printf(ret, "%s", text_string(&respelled));
		any = true;
	}
	text_printf(ret, "%s", list->text + items[list->items.count - 1].end);
}
