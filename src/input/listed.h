/*
 * The files of a Python environment that hold no device code by their installer's word: its sources
 * and their compiled forms. They are nine in ten, and opening them is most of a first scan's time.
 */
#pragma once

#include "base/index.h"

struct listed_sources {
	struct index paths;
};

/* Notes what the RECORD in the .dist-info @folder lists. One that cannot be read lists nothing. */
void listed_sources_add(struct listed_sources *listed, const char *folder);
bool listed_sources_have(const struct listed_sources *listed, const char *path);
void listed_sources_deinit(struct listed_sources *listed);
