/* The parts of sentences that the faults of links share: the loader's own error, and both packages
 * with their versions. */
#pragma once

#include "faults/kind.h"

/* "libcusparse.so.12 of nvidia-cusparse-cu12 12.3.1.170". One of the system's has its whole path.
 */
struct phrase name_with_owner(const struct naming *naming, const struct file *file);
/* The file that has the need, which may be one that the package only loads. */
struct phrase name_of_subject(const struct explainer *explainer, const char *if_alone);
/* "torch 2.5.1 cannot be loaded: libtorch_cuda.so" */
void add_link_lead(const struct explainer *explainer);
/* " needs libcublas.so.12 (cuBLAS)". Tells whether there are several. */
bool add_needs(const struct explainer *explainer);
void add_other_packages(const struct explainer *explainer);
void set_not_found(const struct explainer *explainer);
/* Installs what the fault's requirement asks for. */
struct edit edit_for_requirement(const struct fault *fault, struct arena *arena);
/* The package, if it is there in a version that meets that requirement, so that an installer would
 * do nothing. */
const struct package *package_that_meets(const struct fault *fault);
void propose_installing(const struct proposer *proposer, const edit_list *edits);
void find_requirement(const struct broken_link *broken, struct fault *fault);

static inline const struct environment *environment_of(const struct broken_link *broken)
{
	return broken->file->graph->environment;
}

static inline bool is_missing(const struct broken_link *broken)
{
	return broken->link && !broken->link->supplier;
}
