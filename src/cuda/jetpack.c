#include "cuda/jetpack.h"

#include "cuda/arch.h"

#define V VERSION

/* The releases that changed the CUDA version. */
/* clang-format off */
static const struct jetpack {
	unsigned jetpack, l4t, cuda;
} jetpacks[] = {
	{ V(4, 2), V(32, 1), V(10, 0) },
	{ V(4, 4), V(32, 4), V(10, 2) },
	{ V(5, 0), V(34, 1), V(11, 4) },
	{ V(5, 1), V(35, 0), V(11, 4) },
	{ V(6, 0), V(36, 2), V(12, 2) },
	{ V(6, 1), V(36, 4), V(12, 6) },
	{ V(7, 0), V(38, 0), V(13, 0) },
	{ V(7, 2), V(39, 0), V(13, 2) },
};
/* clang-format on */

static unsigned cuda_of(unsigned version, bool has_minor, bool is_l4t)
{
	for (size_t i = COUNT_OF(jetpacks); i--;) {
		unsigned first = is_l4t ? jetpacks[i].l4t : jetpacks[i].jetpack;

		if (version_major(first) == version_major(version) &&
		    (!has_minor || first <= version))
			return jetpacks[i].cuda;
	}
	return 0;
}

unsigned jetpack_cuda(unsigned jetpack, bool has_minor)
{
	return cuda_of(jetpack, has_minor, false);
}

unsigned l4t_cuda(unsigned l4t, bool has_minor)
{
	return cuda_of(l4t, has_minor, true);
}

unsigned jetpack_for_cuda(unsigned cuda)
{
	for (size_t i = 0; i < COUNT_OF(jetpacks); i++)
		if (jetpacks[i].cuda >= cuda)
			return jetpacks[i].jetpack;
	return 0;
}

unsigned jetson_usual_cuda(unsigned sm)
{
	switch (sm) {
	case 53: /* Nano */
	case 62: /* TX2 */
		return V(10, 2);
	case 72: /* Xavier */
		return V(11, 4);
	case 87: /* Orin */
		return V(12, 6);
	case SM_THOR:
		return V(13, 0);
	default:
		return 0;
	}
}
