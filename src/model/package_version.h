/* Versions of packages, and the specifiers that admit them (PEP 440). conda's are read alike. */
#pragma once

#include "base/text.h"

/* Text that is no version comes before every version, and is ordered by its letters. */
int package_version_compare(const char *a, const char *b);
/* @specifiers: ">=12,<13", "==2.5.*", "~=1.4"; or conda's "12.4.*" and "1.0|>=2". An empty one
 * admits all. */
bool package_version_is_in(const char *version, const char *specifiers);
/* Its first two numbers, as version.h has them; 0 if it is no version. */
unsigned package_version_minor_release(const char *version);
/* The lowest version that the specifiers name with "==", ">=" or "~="; empty if there is none. */
struct label specifiers_lower_bound(const char *specifiers);
/* The one version that "==X" admits; NULL for any other specifiers. */
const char *specifiers_pin(const char *specifiers);
