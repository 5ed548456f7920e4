/*
 * JetPack, which is a Jetson's operating system, driver and toolkit in one. Its driver's number
 * does not tell its CUDA version, so people know it by JetPack's release or by that of Jetson Linux
 * (L4T). Source: NVIDIA's JetPack archive, as meta-tegra and jetson-containers record it.
 */
#pragma once

#include "cuda/version.h"

/* Each gives a CUDA version, or 0. Without @has_minor, the major's last release stands for it. */
unsigned jetpack_cuda(unsigned jetpack, bool has_minor);
unsigned l4t_cuda(unsigned l4t, bool has_minor);
/* The first JetPack that has this CUDA version or a newer one; 0 if there is none. */
unsigned jetpack_for_cuda(unsigned cuda);
/* The CUDA version that most boards of this capability run; 0 if it is not a Jetson's. */
unsigned jetson_usual_cuda(unsigned sm);
