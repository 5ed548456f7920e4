/*
 * CUDA releases: each toolkit with its PTX ISA and the driver branch that goes with it.
 * Sources: NVIDIA's PTX ISA release history, toolkit release notes and CUDA Compatibility guide;
 * the branches of 13.3 to 13.5 are from published nvidia-smi output.
 */
#pragma once

#include "cuda/version.h"

struct release {
	unsigned cuda;
	unsigned ptx_isa;
	unsigned branch; /* the first driver branch of this CUDA version */
	unsigned default_sm; /* what nvcc builds when told nothing; 0: there was no toolkit */
};

extern const struct release release_table[];
extern const size_t release_count;

#define CUDA_MINOR_COMPATIBILITY VERSION(11, 0)
#define CUDA_PTX_VERSION_ERROR VERSION(11, 1) /* before it, error 222 was 218 */
#define CUDA_LAZY_MODULES VERSION(11, 8) /* before it, only their kernels waited */
#define CUDA_LAZY_BY_DEFAULT VERSION(12, 2)
#define CUDA_LAZY_BY_DEFAULT_ON_WINDOWS VERSION(12, 3)
#define CUDA_ZSTD VERSION(12, 4)
#define CUDA_THOR_RENUMBERED VERSION(13, 0)
#define CUDA_SHARED_8X_SASS VERSION(13, 2)
#define CUDA_GROUPS VERSION(13, 2)
#define CUDA_FIRST_SEEN VERSION(13, 0) /* the oldest driver that the rules have met on a GPU */

const struct release *release_newest(void);
/* NULL if the tables do not have exactly this version. */
const struct release *release_find(unsigned cuda);
/* The newest release up to @cuda; the oldest in the tables for one older still. */
const struct release *release_at_most(unsigned cuda);
/* The oldest release whose driver reads this PTX ISA; NULL if it is newer than the tables. */
const struct release *release_for_ptx(unsigned ptx_isa);
/* The oldest driver, as a CUDA version, that runs a toolkit's runtime and SASS (rule 16). */
unsigned release_oldest_driver(unsigned toolkit);

struct driver {
	char number[24]; /* as given: "535" or "535.183.01"; empty if only the CUDA version is known
			  */
	unsigned cuda;
	bool newer_than_tables; /* then `cuda` may be only a lower bound */
};

struct driver driver_from_cuda(unsigned cuda);
/* From "535" or "535.183.01". False if it is neither, or is older than the tables. */
bool driver_from_number(const char *number, struct driver *ret);
/* The number, or else the branch of its CUDA version; empty if neither is known. */
struct label driver_label(const struct driver *driver);
/* Its CUDA version; 0 if it is newer than the tables, and only its number was given. */
unsigned driver_known_cuda(const struct driver *driver);
/* Whether it runs the runtime and SASS of @toolkit (rules 16 and 20). */
bool driver_runs_toolkit(const struct driver *driver, unsigned toolkit, bool windows);
