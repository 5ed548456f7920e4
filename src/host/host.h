/*
 * What a host file says about its device code: where the sections are, which containers the
 * runtime registers, and which libraries the file needs. Offsets are the file's.
 * Damage becomes a problem of the file, and whatever could still be read is filled in.
 */
#pragma once

#include "base/elf.h"
#include "model/file.h"

enum region_kind {
	REGION_FATBIN, /* .nv_fatbin */
	REGION_RELOCATABLE, /* __nv_relfatbin */
	REGION_DATA, /* anything else that could hold device code */
	REGION_CODE, /* machine code, which seldom does */
};

struct region {
	enum region_kind kind;
	uint64_t offset, end;
	const char *name; /* in the file's arena */
};

/* Version 1 is a compiled unit's, and version 2 is that of a link by nvcc. */
struct wrapper {
	uint64_t container_offset;
	unsigned version;
};

#define WRAPPER_MAGIC 0x466243b1
#define WRAPPER_SIZE 24

struct source_unit {
	uint64_t container_offset;
	const char *source; /* in the file's arena */
};

/* What the dynamic loader reads. */
struct linkage_info {
	name_list needed;
	const char *soname, *rpath, *runpath;
	bool is_program; /* it names an interpreter */
	bool binds_now, needs_executable_stack;
	struct arena arena;
};

/* A stretch of the file. */
struct span {
	uint64_t offset, size;
};

/* An ELF file's dynamic symbols, their names, their versions, and the versions that it needs and
 * defines. */
struct symbol_tables {
	struct span symbols, names, versions, version_needs, version_definitions;
};

struct host {
	struct elf_file elf;
	struct symbol_tables dynamic;
	struct span compat_note;
	struct span appended; /* what follows the last section */
	VEC(struct region) regions;
	VEC(struct wrapper) wrappers;
	VEC(struct source_unit) units;
	uint64_t module_ids_offset, module_ids_size;
	bool managed_variables;
	struct linkage_info linkage;
};

#define MAX_NEEDED_LIBRARIES 4096

bool host_pe_matches(struct reader head);
void host_read_elf(struct file *file, struct host *ret);
void host_read_pe(struct file *file, struct host *ret);

struct symbol {
	struct reader name; /* cut at 4 KiB */
	bool is_defined, is_data;
	const char *version; /* may be NULL */
	bool is_hidden; /* an export that only its version reaches */
	const char
		*library; /* of an import that has a version: the file that the linker saw it in */
};

struct symbol_visitor {
	/* Whether to visit the exports too. It is asked once the file's versions are known. */
	bool (*wants_exports)(void *context);
	void (*visit)(void *context, const struct symbol *symbol);
	void *context;
};

/* Reads the versions that the file needs and defines into its links, and visits each strong import.
 * A symbol's `version` and `library` last as long as the file. */
MUST_CHECK struct error *host_visit_symbols(struct file *file, const struct host *host,
					    const struct symbol_visitor *visitor);

/* Adds a section's bytes, as far as the file has them; that it lacks some is a problem. */
void host_add_region(struct file *file, struct host *host, enum region_kind kind, const char *name,
		     uint64_t offset, uint64_t size);
/* Sorts everything by offset, and cuts regions back so that none overlaps another. */
void host_finish(struct file *file, struct host *host);
/* 0 if no wrapper points at the container. */
unsigned host_wrapper_version(const struct host *host, uint64_t container_offset);
const char *host_unit_source(const struct host *host, uint64_t container_offset);
void linkage_info_deinit(struct linkage_info *linkage);
void host_deinit(struct host *host);
