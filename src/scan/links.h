/* Which of a binary's needs, imports and exports are kept for the rules about links. */
#pragma once

#include "fatbin/sweep.h"
#include "host/host.h"

/* Comes after the containers are read, since only some files' symbols are worth reading. */
void links_read(struct file *file, const struct host *host);
/* From its strings, once its links and its runtime are known. */
void links_note_opened(struct file *file, const struct strings_seen *seen);
