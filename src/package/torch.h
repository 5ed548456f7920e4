/*
 * What is special about torch as a package. Its makers have an index for each build, and fatscan
 * has not read those wheels. A build's record is made from PyPI's wheel of the same release and
 * platform, with the CUDA release and the architectures that data/torch-builds.tsv declares.
 */
#pragma once

#include "package/catalog.h"

#define TORCH_INDEX "https://download.pytorch.org/whl/"

/* torch, torchvision or torchaudio: each index has its own of these. */
bool torch_has_builds_of(const char *name);
bool record_is_torch(const struct record *record);
/* "cu126", "cpu" or "rocm6.3" for an index of PyTorch's; "test/cu126" for one of another channel;
 * else empty. */
struct label torch_build_of_index(const char *address);
/* Whether that index would serve the same file as PyPI, or one from the same build. */
bool torch_is_own_build(const struct record *plain, const char *build,
			const struct platform *platform);
/* NULL if nothing is declared of that build. @archs, as in "sm_70 sm_75", overrule the table's; or
 * NULL. */
const struct record *torch_declared(const struct catalog *catalog, const struct record *plain,
				    const char *build, const char *archs);
/* A torch of which only its own list of architectures is known. */
const struct record *torch_of_archs(const struct catalog *catalog, const char *archs,
				    const struct platform *platform);
/* The CUDA builds of any release on the platform, the newest first. The caller releases the list.
 */
name_list torch_builds_on(const struct platform *platform, struct arena *arena);
/* 12.6 for "cu126"; 0 for a build without CUDA. */
unsigned torch_cuda_of_build(const char *build);
