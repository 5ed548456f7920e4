/* Reads how this machine's GPUs are set up. It changes nothing. */
#pragma once

#include "model/target.h"

/* Fills in the machine's `setup`, `kernel_module` and `visible_devices`. */
void setup_read(struct machine *machine);
/* The first dotted number on the NVRM line of /proc/driver/nvidia/version's text; empty if there is
 * none. */
struct label kernel_module_number(const char *text);
