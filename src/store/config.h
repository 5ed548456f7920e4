/* The settings file of `fatscan check`, as keys and values with their lines. fatscan.yaml(5)
 * describes it. */
#pragma once

#include <stdio.h>

#include "audit/proposal.h"

#define CONFIG_NAME ".fatscan.yaml"
#define MAX_CONFIG_SIZE (16 * MIB)

struct config_entry {
	const char *key;
	unsigned line;
	name_list values; /* one, unless it is a list */
};

typedef VEC(struct config_entry) config_entries;

struct config {
	const char *path; /* NULL if there is no such file */
	config_entries entries; /* all but the overrides */
	VEC(config_entries) overrides;
	struct arena arena;
};

/* In this folder, or one above it within the same repository; NULL if there is none. The caller
 * frees it. */
char *config_find(void);
/* A file of this folder whose name is nearly the right one, or NULL. */
const char *config_find_misnamed(void);
/* An error in the file is one of usage, and names its line. */
MUST_CHECK struct error *config_read(const char *path, struct config *ret);
void config_write(const struct proposal *proposal, FILE *out);
void config_deinit(struct config *config);
