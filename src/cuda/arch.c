#include "cuda/arch.h"

#define V VERSION

/*
 * For a Jetson, last_cuda is the newest CUDA release that NVIDIA's JetPack offers for the board,
 * as far back as release.c goes. It bounds the drivers that are tried, and gates nothing.
 */
/* clang-format off */
const struct arch_facts arch_table[] = {
	/* sm  generation   examples             class       isolated family toolkits         a         f         drivers */
	{  20, "Fermi",     "GTX 580",           ARCH_DISCRETE, false,   0, V(3, 0),  V(8, 0),  0,        0,        V(3, 0),  V(9, 1) },
	{  21, "Fermi",     "GTX 560",           ARCH_ALIAS,    false,   0, V(3, 2),  V(8, 0),  0,        0,        V(3, 2),  V(9, 1) },
	{  30, "Kepler",    "GTX 680",           ARCH_DISCRETE, false,   0, V(4, 2),  V(10, 2), 0,        0,        V(4, 2),  V(11, 4) },
	{  32, "Kepler",    "Jetson TK1",        ARCH_ALIAS,    true,    0, V(6, 0),  V(10, 2), 0,        0,        V(6, 0),  V(8, 0) },
	{  35, "Kepler",    "K40",               ARCH_DISCRETE, false,   0, V(5, 0),  V(11, 8), 0,        0,        V(5, 0),  V(11, 4) },
	{  37, "Kepler",    "K80",               ARCH_DISCRETE, false,   0, V(6, 5),  V(11, 8), 0,        0,        V(6, 5),  V(11, 4) },
	{  50, "Maxwell",   "GTX 750",           ARCH_DISCRETE, false,   0, V(6, 0),  V(12, 9), 0,        0,        V(6, 0),  V(13, 0) },
	{  52, "Maxwell",   "M60, GTX 900",      ARCH_DISCRETE, false,   0, V(6, 5),  V(12, 9), 0,        0,        V(6, 5),  V(13, 0) },
	{  53, "Maxwell",   "Jetson Nano",       ARCH_TEGRA,    true,    0, V(7, 0),  V(12, 9), 0,        0,        V(7, 0),  V(10, 2) },
	{  60, "Pascal",    "P100",              ARCH_DISCRETE, false,   0, V(8, 0),  V(12, 9), 0,        0,        V(8, 0),  V(13, 0) },
	{  61, "Pascal",    "P40, GTX 10",       ARCH_DISCRETE, false,   0, V(8, 0),  V(12, 9), 0,        0,        V(8, 0),  V(13, 0) },
	{  62, "Pascal",    "Jetson TX2",        ARCH_TEGRA,    true,    0, V(8, 0),  V(12, 9), 0,        0,        V(8, 0),  V(10, 2) },
	{  70, "Volta",     "V100",              ARCH_DISCRETE, false,   0, V(9, 0),  V(12, 9), 0,        0,        V(9, 0),  V(13, 0) },
	{  72, "Volta",     "Jetson Xavier",     ARCH_TEGRA,    true,    0, V(9, 1),  V(12, 9), 0,        0,        V(9, 1),  V(12, 2) },
	{  75, "Turing",    "T4, RTX 20",        ARCH_DISCRETE, false,   0, V(10, 0), 0,        0,        0,        V(10, 0), 0 },
	{  80, "Ampere",    "A100",              ARCH_DISCRETE, false,   0, V(11, 0), 0,        0,        0,        V(11, 0), 0 },
	{  86, "Ampere",    "A10, RTX 30",       ARCH_DISCRETE, false,   0, V(11, 1), 0,        0,        0,        V(11, 1), 0 },
	{  87, "Ampere",    "Jetson Orin",       ARCH_TEGRA,    true,    0, V(11, 4), 0,        0,        0,        V(11, 4), 0 },
	{  88, "Ampere",    "no known product",  ARCH_ALIAS,    true,    0, V(13, 0), 0,        0,        0,        V(13, 0), 0 },
	{  89, "Ada",       "L4, RTX 40",        ARCH_DISCRETE, false,   0, V(11, 8), 0,        0,        0,        V(11, 8), 0 },
	{  90, "Hopper",    "H100",              ARCH_DISCRETE, false,   0, V(11, 8), 0,        V(12, 0), 0,        V(11, 8), 0 },
	{ 100, "Blackwell", "B200",              ARCH_DISCRETE, false, 100, V(12, 8), 0,        V(12, 8), V(12, 9), V(12, 7), 0 },
	{ 101, "Blackwell", "Jetson Thor",       ARCH_ALIAS,    true,  101, V(12, 8), V(12, 9), V(12, 8), V(12, 9), V(12, 8), V(12, 9) },
	{ 103, "Blackwell", "B300",              ARCH_DISCRETE, false, 100, V(12, 9), 0,        V(12, 9), V(12, 9), V(12, 9), 0 },
	{ 107, "Rubin",     "Rubin",             ARCH_DISCRETE, false, 100, V(13, 4), 0,        V(13, 4), V(13, 4), V(13, 4), 0 },
	{ 110, "Blackwell", "Jetson Thor",       ARCH_TEGRA,    true,  101, V(13, 0), 0,        V(13, 0), V(13, 0), V(12, 8), 0 },
	{ 120, "Blackwell", "RTX 50",            ARCH_DISCRETE, false, 120, V(12, 8), 0,        V(12, 8), V(12, 9), V(12, 8), 0 },
	{ 121, "Blackwell", "GB10",              ARCH_DISCRETE, false, 120, V(12, 9), 0,        V(12, 9), V(12, 9), V(12, 9), 0 },
};
/* clang-format on */

const size_t arch_count = COUNT_OF(arch_table);
_Static_assert(COUNT_OF(arch_table) <= ARCH_LATER, "a set of GPUs is one 64-bit word");

const struct arch_facts *arch_find(unsigned sm)
{
	size_t low = 0, high = arch_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (arch_table[middle].sm == sm)
			return &arch_table[middle];
		if (arch_table[middle].sm < sm)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

static uint64_t gpus_up_to(enum arch_class last)
{
	uint64_t set = ARCH_BIT(ARCH_LATER);

	for (size_t row = 0; row < arch_count; row++)
		if (arch_table[row].class <= last)
			set |= ARCH_BIT(row);
	return set;
}

uint64_t gpus_all(void)
{
	return gpus_up_to(ARCH_TEGRA);
}

uint64_t gpus_discrete(void)
{
	return gpus_up_to(ARCH_DISCRETE);
}

unsigned gpu_sm(unsigned row)
{
	return row < arch_count ? arch_table[row].sm : SM_LATER;
}

uint64_t gpu_bit(unsigned sm)
{
	const struct arch_facts *facts = arch_find(sm);

	return facts ? ARCH_BIT(facts - arch_table) : 0;
}

bool arch_may_be_new(unsigned sm)
{
	/* Numbers do not arrive in order: 10.7 came after 12.1. */
	return sm > 100 && sm < 300 && !arch_find(sm);
}

unsigned arch_first_toolkit(struct arch arch)
{
	const struct arch_facts *facts = arch_find(arch.sm);

	if (!facts)
		return 0;
	if (arch.suffix)
		return arch.suffix == 'a' ? facts->first_a_toolkit : facts->first_f_toolkit;
	return facts->first_toolkit;
}

bool arch_buildable(struct arch arch, unsigned toolkit)
{
	unsigned first = arch_first_toolkit(arch);
	unsigned last = first ? arch_find(arch.sm)->last_toolkit : 0;

	return first && toolkit >= first && (!last || toolkit <= last);
}

static int specificity(struct arch arch)
{
	return arch.suffix == 'a' ? 2 : arch.suffix == 'f';
}

int arch_compare(struct arch a, struct arch b)
{
	return a.sm != b.sm ? COMPARE(a.sm, b.sm) : specificity(a) - specificity(b);
}

struct label arch_label(const char *prefix, struct arch arch)
{
	return label_printf("%s%u%.1s", prefix, arch.sm, &arch.suffix);
}

struct label cc_label(unsigned sm)
{
	return label_printf("%u.%u", sm / 10, sm % 10);
}

bool arch_skip(const char **text, struct arch *ret)
{
	const char *at = *text;
	struct arch arch = { 0 };

	if (!skip_number(&at, &arch.sm))
		return false;
	if (at[0] == '.' && is_digit(at[1]) && arch.sm < 100) {
		arch.sm = arch.sm * 10 + (unsigned)(at[1] - '0');
		at += 2;
	}
	if (to_lower(*at) == 'a' || to_lower(*at) == 'f')
		arch.suffix = (char)to_lower(*at++);
	*text = at;
	*ret = arch;
	return true;
}
