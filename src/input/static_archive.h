/* The members of a static library. */
#pragma once

#include "base/source.h"

/* Takes over @member. Returns false to stop. */
typedef bool member_visitor(void *context, const char *name, uint64_t offset,
			    struct source *member);

MUST_CHECK struct error *static_archive_visit(const struct source *source, member_visitor *visit,
					      void *context);
