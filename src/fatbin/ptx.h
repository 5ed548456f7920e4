/*
 * PTX text, read only at its top level: the header directives, and where each kernel starts and
 * ends. Comments and strings are skipped, and function bodies are not looked into.
 */
#pragma once

#include "fatbin/payload.h"
#include "fatbin/symbol.h"

struct ptx_header {
	unsigned isa;
	struct arch arch;
	bool debug;
	unsigned toolkit; /* from the banner, which fatbinary removes */
};

/* Whether the text starts, after any comments, with .version and .target. */
bool ptx_read_header(struct reader text, struct ptx_header *ret);
/* Whether the text is only comments, or ends within a header: more of it could still be PTX. */
bool ptx_could_follow(struct reader head);
/* Whether the first directive is a .version with a PTX version number. */
bool ptx_matches(struct reader head);

struct ptx_outline {
	bool has_kernels;
	bool has_bodies; /* defines a kernel or a function */
	bool has_managed;
	bool complete; /* the text does not end within a statement */
	bool ended_by_junk;
	size_t module_size; /* up to the end of the last whole statement before anything that is not
			       PTX */
};

/* @visit may be NULL. With @stop_at_junk, the first thing that is not PTX ends the module. */
struct ptx_outline ptx_outline(struct reader text, bool stop_at_junk, kernel_visitor *visit,
			       void *context);

/* Reads an image's own target and, unless @ret_has_kernels is NULL, on to its first kernel. */
MUST_CHECK struct error *ptx_probe(struct unpacker *unpacker, struct image *image,
				   bool *ret_has_kernels);
