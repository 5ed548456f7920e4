/* What an installer would make of an environment. Nothing is written anywhere. */
#pragma once

#include "loader/environment.h"

/* Where an environment of nothing but package files is taken to be. */
#define ASSEMBLED_PREFIX "(installation)/"

/* Likewise for pins, after the path of their file and a '!'. */
#define PINNED_PREFIX "pins/"

/* Adds a file of a wheel or conda package under the path that it would be installed to. */
void environment_install_file(struct environment *environment, const struct file *file);
void environment_uninstall(struct environment *environment, const struct package *package);
