/* A machine in words. */
#pragma once

#include "words/words.h"

/* One line on why this machine gives no target. */
struct phrase words_machine_trouble(const struct machine *machine);
/* What usually helps then; NULL if nothing is known to. */
const char *machine_advice(const struct machine *machine);
