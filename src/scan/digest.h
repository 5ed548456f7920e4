/* A file's hash, as a wheel's RECORD spells it. */
#pragma once

#include "model/file.h"

/* "sha256=BASE64". It reads the file again, so it is empty for one that is not on this machine's
 * disk. */
struct label file_digest(const struct file *file);
