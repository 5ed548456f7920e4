/* One requirement of a package: a wheel's Requires-Dist (PEP 508), or a conda match specification.
 */
#pragma once

#include "model/marker.h"

struct requirement {
	struct label name; /* in lower case, with "-" for "_", and without a channel */
	struct label extras; /* "cublas,cudart" */
	struct label versions; /* ">=12,<13", without any build string */
	struct label build; /* conda's: "cuda129*" */
	bool is_conditional; /* it holds only under one of the package's own extras, or conda's
				"when" */
	const char *marker; /* within the text that was parsed; or NULL */
};

struct requirement requirement_parse(const char *text);
bool requirement_has_extra(const struct requirement *requirement, const char *extra);
/* The package's own extra under which it holds, as its marker names it; else empty. */
struct label requirement_extra(const struct requirement *requirement);
/* Whether installing the package without any extra brings this one along. */
enum truth requirement_holds(const struct requirement *requirement,
			     const struct platform *platform);
/* Whether it may hold for one of those extras, as in "cublas,cudart", and only for them; or with ""
 * for none. */
bool requirement_holds_under(const struct requirement *requirement, const struct platform *platform,
			     const char *extras);
