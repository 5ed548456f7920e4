/* What a root file system's own files say of its variables, and of where its loader looks. */
#pragma once

#include "model/rootfs.h"
#include "scan/tree.h"

/* Reads /etc/environment and /etc/ld.so.conf, and notes the links between folders. */
void root_settings_read(struct tree *tree, struct rootfs *rootfs);
