/*
 * Lists of exact versions, as people paste them: pip freeze, pip list, uv export, compiled
 * requirements, conda list, pip's report, and the packages of torch's collect_env.
 */
#pragma once

#include "base/error.h"
#include "base/index.h"
#include "model/marker.h"

#define MAX_PINS_TEXT (16 * MIB)
#define MAX_PINS 10000

struct pin {
	const char *name;
	const char *version; /* NULL for one from a URL or a folder */
	const char *conda_build; /* NULL for a wheel; a conda package is another file */
};

struct pins {
	VEC(struct pin) all;
	struct index names;
	bool is_excerpt; /* collect_env lists only some packages, and describes the machine too */
	struct label torch_build; /* "cu118" or "cpu", if a heading or an index tells; else empty */
	const char *installer; /* "uv" or "pip" */
	struct platform platform; /* as given, or else as the text tells */
	struct arena arena;
};

/* @pins has only its platform set. A text that is no such list gives no pins, and no error. */
MUST_CHECK struct error *pins_parse(const char *text, struct pins *pins);
void pins_deinit(struct pins *pins);
