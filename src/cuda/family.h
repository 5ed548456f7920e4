/*
 * Families of symbols that carry no version, and so do not tell which library should define them.
 * Other unversioned imports are never judged: Python and the process supply many.
 */
#pragma once

#include "base/reader.h"

struct symbol_family {
	const char *name; /* as a report spells it */
	const char *const *libraries; /* how their file names start; NULL ends the list */
	const char *const *symbols; /* how their names start */
};

extern const struct symbol_family *const family_of_torch;

/* Each gives NULL for a name of no family. */
const struct symbol_family *family_of_library(const char *file_name);
const struct symbol_family *family_of_symbol(struct reader symbol);

/* Whether a version of this name never gains a symbol once it is released, as GLIBC_2.28 does not.
 * That a library defines it then says all. */
bool symbol_version_is_closed(const char *version);

/* Every extension calls this, and its last argument shows the C++ ABI of std::string. */
#define TORCH_CHECK_FAIL_OLD_ABI "_ZN3c106detail14torchCheckFailEPKcS2_jRKSs"
#define TORCH_CHECK_FAIL_CXX11_ABI \
	"_ZN3c106detail14torchCheckFailEPKcS2_jRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
