/* This machine's driver and GPUs, as libcuda itself reports them (rules 29 to 35). */
#pragma once

#include "model/target.h"

void probe_machine(unsigned timeout_s, struct machine *ret);
/* The driver's number from a library's real name, as in libcuda.so.580.65.06; NULL if it has none.
 */
const char *libcuda_number(const char *path);
