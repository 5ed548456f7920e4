#include "base/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/text.h"

/*
 * libiberty's own recursion limit refuses real kernels, whose names pass 1,024 bytes. Without it
 * the stack in use grows with the name, and stays below 4 MiB at this length.
 */
#define LONGEST_SYMBOL (12 * KIB)
/* Back-references let a short symbol expand exponentially. */
#define LONGEST_NAME (256 * KIB)

struct expansion {
	struct text name;
	jmp_buf too_long;
};

static void collect(const char *piece, size_t size, void *context)
{
	struct expansion *expansion = context;

	/* The callback interface allocates nothing, so it is safe to jump out of. */
	if (expansion->name.size + size > LONGEST_NAME)
		longjmp(expansion->too_long, 1);
	text_add(&expansion->name, piece, size);
}

static bool expand(const char *symbol, int options, struct expansion *expansion)
{
	if (setjmp(expansion->too_long))
		return false;
	return cplus_demangle_v3_callback(symbol, options | DMGL_NO_RECURSE_LIMIT, collect,
					  expansion);
}

static char *demangle_with(const char *symbol, int options)
{
	struct expansion expansion = { 0 };
	/* Under -rdc, nvcc puts "__nv_static_N__ID_" before the symbol of a static kernel. */
	const char *mangled = starts_with(symbol, "__nv_static_") ? strstr(symbol, "__Z") : NULL;

	mangled = mangled ? mangled + 1 : symbol;
	if (strlen(mangled) <= LONGEST_SYMBOL && expand(mangled, options, &expansion) &&
	    expansion.name.size)
		return expansion.name.data;
	text_deinit(&expansion.name);
	return memory_string(symbol);
}

char *demangle(const char *symbol)
{
	return demangle_with(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}

char *demangle_template(const char *symbol)
{
	char *name = demangle_with(symbol, DMGL_ANSI);
	size_t kept = 0, angles = 0, parentheses = 0;

	for (const char *at = name; *at; at++) {
		bool inside = angles;

		/* Expressions among the arguments are parenthesised, comparisons included. */
		if (*at == '(' && angles)
			parentheses++;
		else if (*at == ')' && parentheses)
			parentheses--;
		else if (*at == '<' && !parentheses)
			angles++;
		else if (*at == '>' && !parentheses && angles)
			angles--;
		if (!inside || !angles)
			name[kept++] = *at;
	}
	name[kept] = '\0';
	return name;
}
