/*
 * The output formats: one table, with a function for each document that a format can give. This
 * folder words and lays out what stack/ and audit/ have decided, and decides nothing itself.
 */
#pragma once

#include "audit/check.h"
#include "audit/diff_machines.h"
#include "audit/size.h"
#include "fix/versions.h"
#include "report/page.h"

enum document {
	DOCUMENT_SUMMARY,
	DOCUMENT_LIST,
	DOCUMENT_EXTRACTION,
	DOCUMENT_CHECK,
	DOCUMENT_DIFF,
	DOCUMENT_SIZES,
	DOCUMENT_ARCHS,
	DOCUMENT_MACHINE,
	DOCUMENT_VERSIONS,
	DOCUMENT_CATALOG, /* it has one form, which catalog/ writes */
	DOCUMENT_COUNT
};

struct extracted {
	const char *output, *path;
	size_t container, image;
	struct label arch;
	uint64_t size;
	bool is_packed; /* as it was stored: obfuscated, or compressed in an unknown way */
};

typedef VEC(struct extracted) extracted_list;

/* What a command has worked out. Each document reads the parts that its command sets. */
struct results {
	const char *title; /* the one path that was given, or how many there were */
	const struct stacks *stacks;
	const struct machine *machine; /* this one, if it was asked; or those that were described */
	name_list notes; /* about the inputs */
	bool with_kernels;
	/* For a page of HTML: the stacks on the targets that it shows, which are usual ones if none
	 * was given. */
	const struct stacks *shown;

	const struct check *check;
	bool has_passed;

	const struct diff *diff;
	const struct machines_diff *machines_diff; /* in place of `diff`, where there are targets */
	const char *old_path, *new_path;

	const struct versions *versions;

	const struct sizes *sizes;
	const struct drop *drop; /* or NULL */
	const advice_list *advice;

	const struct arch_list
		*list; /* of archs, or of size --drop; NULL for all that the toolkit builds */
	unsigned toolkit;
	const char *rewritten; /* the list as a build should read it, or NULL */

	const extracted_list *extracted;
	const char *folder;
};

typedef void document_writer(struct page *page, const struct results *results);

struct output_facts {
	const char *name;
	document_writer *write[DOCUMENT_COUNT]; /* NULL where the format has no such document */
	bool states_every_image; /* so each must be opened, and not only those that a target picks
				  */
	bool shows_usual_targets; /* if none is given */
	bool shows_notes; /* otherwise they go to standard error */
};

extern const struct output_facts output_table[OUTPUT_COUNT];

document_writer text_summary, text_list, text_extraction, text_check, text_diff, text_sizes,
	text_archs, text_machine, text_versions;
document_writer json_report, json_extraction, json_check, json_diff, json_sizes, json_archs,
	json_machine, json_versions;
document_writer tsv_summary, tsv_list, tsv_extraction, html_page, junit_check, github_check;

void page_machines_diff(struct page *page, const struct machines_diff *diff);
