/* The conditions under which a wheel's requirement holds (PEP 508). */
#pragma once

#include "base/text.h"

/* What an environment runs on. Anything that is not known is NULL or empty. */
struct platform {
	struct label python; /* "3.12" */
	const char *machine; /* as a file has it: "x86-64" */
	bool is_windows;
	/* The rest tell which files an installer may take. */
	unsigned glibc;
	struct label oldest_python; /* that a project supports */
	bool is_conda; /* its packages are wanted, and not wheels */
	struct label torch_build; /* "cu126": torch and its companions come from that index of
				     PyTorch's */
};

/* A project whose own tool manages its environment, and would undo another installer's changes. */
struct project {
	const char *tool; /* "uv", "poetry" or "pixi"; NULL for no project */
	const char *folder;
	const char *oldest_python; /* may be NULL */
};

enum truth { TRUTH_NO, TRUTH_UNKNOWN, TRUTH_YES };

/* @extra is the one that was asked for: "" for none, and NULL for whichever the marker names. A
 * NULL marker holds. */
enum truth marker_holds(const char *marker, const struct platform *platform, const char *extra);
