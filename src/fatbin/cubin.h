/* Cubins: ELF files of machine 190, in ABI 7 (up to CUDA 12) or ABI 8. See docs/fatbin-format.md.
 */
#pragma once

#include "fatbin/payload.h"
#include "fatbin/symbol.h"

#define CUBIN_HEADER_SIZE 64

bool cubin_matches(struct reader head);
/* Where the cubin ends, by its header alone; 0 if the header is not that of a whole cubin. */
uint64_t cubin_extent(struct reader head);

/*
 * Reads as little as will tell the image's toolkit and own architecture, and, unless
 * @ret_has_kernels is NULL, whether it has kernels.
 */
MUST_CHECK struct error *cubin_probe(struct unpacker *unpacker, struct image *image,
				     bool *ret_has_kernels);

/* The architecture that a header gives. Only cubin_describe() knows the suffix for certain. */
struct arch cubin_header_arch(struct reader head);
/* For a cubin with no entry header: fills in its suffix and debug flag. */
MUST_CHECK struct error *cubin_describe(struct reader cubin, struct image *image);
MUST_CHECK struct error *cubin_visit_kernels(struct reader cubin, kernel_visitor *visit,
					     void *context);
MUST_CHECK struct error *cubin_has_managed(struct reader cubin, bool *ret);
