/* What a Python module does as it runs, as far as that can lead to a binary. */
#pragma once

#include "base/text.h"

/* How surely a failure there ends the import. A chain of steps is as sure as its weakest. */
enum certainty {
	CERTAINTY_UNSEEN,
	CERTAINTY_GUARDED, /* a handler takes the error, and goes on */
	CERTAINTY_SOMETIMES, /* it depends on a condition */
	CERTAINTY_ALWAYS,
};

enum source_step_kind {
	STEP_IMPORT, /* of the module `text`, which may start with dots, and of its `names` */
	STEP_CALL, /* of the function `text` */
	STEP_OPEN, /* of a library, by ctypes or the like */
	STEP_OPEN_EXTENSION, /* by torch or TensorFlow */
};

struct source_step {
	enum source_step_kind kind;
	enum certainty certainty;
	const char *function; /* that it stands in; NULL at the module's top */
	const char *text;
	const char *names; /* each with a space after it; or NULL */
};

typedef VEC(struct source_step) source_steps;
