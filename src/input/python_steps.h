/* The imports and calls of Python source, and what guards each. Nothing is run, and any text will
 * do. */
#pragma once

#include "base/reader.h"
#include "model/source_step.h"

void python_steps_read(struct reader source, struct arena *arena, source_steps *ret);
