/*
 * The first driver that exports each function of libcuda.so.1, from CUDA 10.2 on. Sources: the
 * PFN_*_vNNNNN names in cudaTypedefs.h (11.8, 13.3 to 13.5) and the exports of the toolkits' stub
 * libcuda.so (12.0 to 13.2). Where they disagree the earlier version stands, so that an error here
 * is a missed failure and never a false alarm.
 */
#pragma once

#include "cuda/version.h"

/* A CUDA version; 0 for a name that the table lacks, which decides nothing. */
unsigned driver_function_since(const char *symbol);
