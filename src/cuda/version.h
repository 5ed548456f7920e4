/* Two-part versions (CUDA releases, PTX ISAs) as ordered integers. 0 means not known. */
#pragma once

#include "base/text.h"

#define VERSION(major, minor) ((major)*100 + (minor))

static inline unsigned version_major(unsigned version)
{
	return version / 100;
}

static inline unsigned version_minor(unsigned version)
{
	return version % 100;
}

struct label version_label(unsigned version);
/* Steps over "12" or "12.4". */
bool version_skip(const char **text, unsigned *ret);
/* The whole text as a version, with any patch level dropped; 0 if it is none. */
unsigned version_parse(const char *text);
/* From cuDriverGetVersion()'s form, such as 12040. */
unsigned version_from_api(unsigned number);
/* From a cubin's form, such as 124. */
unsigned version_from_cubin(unsigned number);
