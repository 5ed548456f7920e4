/*
 * Architecture lists, pasted from a build as they are. The same token means different things to
 * different tools, so a list is read in one spelling, given or told from its look.
 */
#pragma once

#include "base/error.h"
#include "cuda/arch.h"

enum dialect {
	DIALECT_AUTO,
	DIALECT_CMAKE,
	DIALECT_TORCH,
	DIALECT_NVCC,
	DIALECT_ARCH_LIST, /* torch.cuda.get_arch_list() */
	DIALECT_EASYBUILD,
	DIALECT_SPACK,
	DIALECT_CUPY,
	DIALECT_WHEELNEXT,
	DIALECT_COUNT
};

extern const char *const dialect_names[DIALECT_COUNT];

/* What a list builds for one architecture. */
struct arch_entry {
	struct arch arch;
	bool sass;
	bool ptx;
	bool ptx_spelled_out; /* as opposed to coming along with a bare number */
	bool lto;
	struct arch compiled_from; /* the arch= of a -gencode flag, or zeros */
};

typedef VEC(struct arch_entry) arch_entries;

/* The stretch of the text that names one thing. */
struct arch_item {
	size_t start, end;
	arch_entries entries;
	bool is_name; /* "Ampere" or "all": it stands for several entries */
};

struct arch_list {
	const char *text; /* borrowed */
	enum dialect dialect;
	VEC(struct arch_item) items;
	arch_entries entries; /* of all items, merged and sorted */
	bool needs_toolkit; /* it says "all" or "all-major", which were left empty for want of one
			     */
	bool depends_on_toolkit;
};

/* @toolkit may be 0. An error's message ends with the list and a line that points at the word. */
MUST_CHECK struct error *arch_list_parse(const char *text, enum dialect dialect, unsigned toolkit,
					 struct arch_list *ret);
void arch_list_deinit(struct arch_list *list);

/* Adds an entry, merging it with one for the same architecture, and keeps the order. */
void arch_entries_add(arch_entries *entries, struct arch_entry entry);
/* What keeps @toolkit from building the entry: its own target or its source's. `sm` is 0 if
 * nothing. */
struct arch arch_entry_obstacle(const struct arch_entry *entry, unsigned toolkit);

static inline bool arch_entry_buildable(const struct arch_entry *entry, unsigned toolkit)
{
	return !arch_entry_obstacle(entry, toolkit).sm;
}

const struct arch_entry *arch_entries_find(const arch_entries *entries, struct arch arch);

/* Writes entries in a spelling. Tells whether reading the result back gives the same images. */
bool arch_entries_spell(const arch_entries *entries, enum dialect dialect, struct text *ret);
/* The list's own text without what @toolkit cannot build. @ret_kept is what remains. */
void arch_list_filter(const struct arch_list *list, unsigned toolkit, struct text *ret,
		      arch_entries *ret_kept);
