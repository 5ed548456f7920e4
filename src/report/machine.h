/* A machine in words. */
#pragma once

#include "report/words.h"

/* One line on why this machine gives no target. */
struct phrase words_machine_trouble(const struct machine *machine);
void report_machine(struct page *page, const struct machine *machine);
