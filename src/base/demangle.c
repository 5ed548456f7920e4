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
#define MOST_STEPS ((uint64_t)4 << 20)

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

/* A parsed symbol. Back-references share their parts, so this is a graph, though it prints as a
 * tree. */
struct parts {
	const struct demangle_component *first;
	size_t count;
	struct part_cost {
		uint64_t tree_size, steps;
	} * costs;
};

/* Which words of a part are its operands depends on its type, and libiberty keeps adding types. An
 * operand is known by pointing at another part. */
static struct part_cost cost_of(struct parts *parts, size_t number) // NOLINT(misc-no-recursion)
{
	struct part_cost *cost = &parts->costs[number];
	const struct demangle_component *part = &parts->first[number];
	uintptr_t operands[2];

	if (cost->tree_size)
		return *cost;
	*cost = (struct part_cost){ 1, 1 };
	memcpy(operands, &part->u, sizeof(operands));
	for (size_t i = 0; i < COUNT_OF(operands); i++) {
		uintptr_t offset = operands[i] - (uintptr_t)parts->first;

		if (offset % sizeof(*part) || offset / sizeof(*part) >= parts->count)
			continue;

		struct part_cost operand = cost_of(parts, offset / sizeof(*part));
		cost->tree_size = MIN(cost->tree_size + operand.tree_size, MOST_STEPS);
		cost->steps = MIN(cost->steps + operand.steps, MOST_STEPS);
	}
	if (part->type == DEMANGLE_COMPONENT_PACK_EXPANSION)
		cost->steps += cost->tree_size;
	return *cost;
}

/* Before it prints a pack expansion, libiberty searches all of it for the pack. That search prints
 * nothing, so the limit on the name's length does not end it. */
static bool takes_too_long(const char *mangled)
{
	if (!strstr(mangled, "Dp") && !strstr(mangled, "sp") && !strstr(mangled, "sZ") &&
	    !strstr(mangled, "sP"))
		return false;

	AUTO(free) void *memory = NULL;
	const struct demangle_component *root =
		cplus_demangle_v3_components(mangled, DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, &memory);
	if (!root)
		return true;

	/* The root is made last. */
	struct parts parts = { memory, (size_t)(root - (struct demangle_component *)memory) + 1 };
	AUTO(free) struct part_cost *costs = memory_zeroed(parts.count, sizeof(*costs));
	parts.costs = costs;
	return cost_of(&parts, parts.count - 1).steps >= MOST_STEPS;
}

static char *demangle_with(const char *symbol, int options)
{
	struct expansion expansion = { 0 };
	/* Under -rdc, nvcc puts "__nv_static_N__ID_" before the symbol of a static kernel. */
	const char *mangled = starts_with(symbol, "__nv_static_") ? strstr(symbol, "__Z") : NULL;

	mangled = mangled ? mangled + 1 : symbol;
	if (strlen(mangled) <= LONGEST_SYMBOL && !takes_too_long(mangled) &&
	    expand(mangled, options, &expansion) && expansion.name.size)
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
