#include "cuda/release.h"

#define V VERSION

/* clang-format off */
const struct release release_table[] = {
	/* CUDA     PTX ISA  branch default */
	{ V(8, 0),  V(5, 0), 367, 20 },
	{ V(9, 0),  V(6, 0), 384, 30 },
	{ V(9, 1),  V(6, 1), 387, 30 },
	{ V(9, 2),  V(6, 2), 396, 30 },
	{ V(10, 0), V(6, 3), 410, 30 },
	{ V(10, 1), V(6, 4), 418, 30 },
	{ V(10, 2), V(6, 5), 440, 30 },
	{ V(11, 0), V(7, 0), 450, 52 },
	{ V(11, 1), V(7, 1), 455, 52 },
	{ V(11, 2), V(7, 2), 460, 52 },
	{ V(11, 3), V(7, 3), 465, 52 },
	{ V(11, 4), V(7, 4), 470, 52 },
	{ V(11, 5), V(7, 5), 495, 52 },
	{ V(11, 6), V(7, 6), 510, 52 },
	{ V(11, 7), V(7, 7), 515, 52 },
	{ V(11, 8), V(7, 8), 520, 52 },
	{ V(12, 0), V(8, 0), 525, 52 },
	{ V(12, 1), V(8, 1), 530, 52 },
	{ V(12, 2), V(8, 2), 535, 52 },
	{ V(12, 3), V(8, 3), 545, 52 },
	{ V(12, 4), V(8, 4), 550, 52 },
	{ V(12, 5), V(8, 5), 555, 52 },
	{ V(12, 6), V(8, 5), 560, 52 },
	{ V(12, 7), V(8, 6), 565, 0 },
	{ V(12, 8), V(8, 7), 570, 52 },
	{ V(12, 9), V(8, 8), 575, 52 },
	{ V(13, 0), V(9, 0), 580, 75 },
	{ V(13, 1), V(9, 1), 590, 75 },
	{ V(13, 2), V(9, 2), 595, 75 },
	{ V(13, 3), V(9, 3), 610, 75 },
	{ V(13, 4), V(9, 4), 615, 75 },
	{ V(13, 5), V(9, 5), 620, 75 },
};
/* clang-format on */

const size_t release_count = COUNT_OF(release_table);

/* Windows drivers of a branch take the next few numbers: 576.02 belongs to 575. */
#define BRANCH_WIDTH 5

/*
 * The first driver of a major that runs the code of its later minors, where the major's first
 * driver did not. NVIDIA gives both 527.41 and 528.33 for 12.x on Windows; the lower raises no
 * false alarm, and is that major's first driver.
 */
static const struct {
	unsigned major;
	unsigned on_linux[2], on_windows[2];
} compatibility_starts[] = {
	{ 11, { 450, 80 }, { 452, 39 } },
};

const struct release *release_newest(void)
{
	return &release_table[release_count - 1];
}

const struct release *release_at_most(unsigned cuda)
{
	const struct release *release = release_newest();

	while (release > release_table && release->cuda > cuda)
		release--;
	return release;
}

const struct release *release_find(unsigned cuda)
{
	const struct release *release = release_at_most(cuda);

	return release->cuda == cuda ? release : NULL;
}

const struct release *release_for_ptx(unsigned ptx_isa)
{
	for (size_t i = 0; i < release_count; i++)
		if (release_table[i].ptx_isa >= ptx_isa)
			return &release_table[i];
	return NULL;
}

unsigned release_oldest_driver(unsigned toolkit)
{
	return toolkit < CUDA_MINOR_COMPATIBILITY ? toolkit : VERSION(version_major(toolkit), 0);
}

struct driver driver_from_cuda(unsigned cuda)
{
	return (struct driver){ .cuda = cuda, .newer_than_tables = cuda > release_newest()->cuda };
}

/* Gives how many dotted numbers the text has, or 0 if it has anything else. */
static size_t split_number(const char *text, unsigned ret[3])
{
	size_t count = 0;

	do {
		if (count == 3 || !skip_number(&text, &ret[count++]))
			return 0;
	} while (skip_prefix(&text, "."));
	return *text ? 0 : count;
}

bool driver_from_number(const char *number, struct driver *ret)
{
	const struct release *release = release_newest();
	unsigned parts[3];

	if (strlen(number) >= sizeof(ret->number) || !split_number(number, parts) ||
	    parts[0] < release_table[0].branch || parts[0] > 1999)
		return false;
	*ret = (struct driver){ .newer_than_tables = parts[0] >= release->branch + BRANCH_WIDTH };
	while (release->branch > parts[0])
		release--;
	ret->cuda = release->cuda;
	memcpy(ret->number, number, strlen(number));
	return true;
}

struct label driver_label(const struct driver *driver)
{
	const struct release *release = release_find(driver->cuda);

	if (driver->number[0] || !release)
		return label_of(driver->number, SIZE_MAX);
	return label_printf("%u", release->branch);
}

unsigned driver_known_cuda(const struct driver *driver)
{
	return driver->newer_than_tables && driver->cuda <= release_newest()->cuda ? 0 :
										     driver->cuda;
}

static bool predates_compatibility(const struct driver *driver, bool windows)
{
	unsigned parts[3];

	for (size_t i = 0; i < COUNT_OF(compatibility_starts); i++) {
		const unsigned *start = windows ? compatibility_starts[i].on_windows :
						  compatibility_starts[i].on_linux;

		/* A branch alone stands for its last release. */
		if (compatibility_starts[i].major == version_major(driver->cuda) &&
		    split_number(driver->number, parts) >= 2)
			return parts[0] < start[0] || (parts[0] == start[0] && parts[1] < start[1]);
	}
	return false;
}

bool driver_runs_toolkit(const struct driver *driver, unsigned toolkit, bool windows)
{
	if (driver->cuda >= toolkit)
		return true;
	return driver->cuda >= release_oldest_driver(toolkit) &&
	       !predates_compatibility(driver, windows);
}
