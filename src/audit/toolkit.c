#include "audit/toolkit.h"

#include "predict/coverage.h"
#include "predict/fit.h"

void toolkit_entries(unsigned toolkit, arch_entries *ret)
{
	static const char suffixes[] = { 0, 'f', 'a' };

	for (size_t row = 0; row < arch_count; row++) {
		for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
			struct arch arch = { arch_table[row].sm, suffixes[i] };

			if (arch_buildable(arch, toolkit))
				arch_entries_add(ret, (struct arch_entry){ .arch = arch,
									   .sass = true,
									   .ptx = true });
		}
	}
}

bool toolkit_builds_all(const arch_entries *entries, unsigned toolkit)
{
	vec_each(entry, entries)
		if (!arch_entry_buildable(entry, toolkit))
			return false;
	return true;
}

struct substitute toolkit_substitute(const struct arch_entry *entry, unsigned toolkit)
{
	unsigned sm = entry->arch.sm,
		 cuda = MAX(toolkit, arch_first_toolkit((struct arch){ sm, 0 }));

	for (enum image_kind kind = entry->sass ? IMAGE_SASS : IMAGE_PTX; kind <= IMAGE_PTX;
	     kind++) {
		for (size_t row = arch_count; row--;) {
			struct arch arch = { arch_table[row].sm, 0 };
			/* As nvcc's own lists do, PTX is taken from the first architecture of a
			 * generation. */
			bool suits =
				arch.sm == sm ||
				(kind == IMAGE_PTX ? arch.sm % 10 == 0 && arch_table[row].class ==
										  ARCH_DISCRETE :
						     arch_table[row].class == ARCH_DISCRETE ||
							     arch_table[row].family == SM_THOR_OLD);

			if (suits && arch_buildable(arch, toolkit) &&
			    image_fit(kind, arch, sm, arch.sm == SM_THOR_OLD ? toolkit : cuda) ==
				    FIT_YES)
				return (struct substitute){ arch, kind == IMAGE_PTX };
		}
	}
	return (struct substitute){ 0 };
}

struct coverage arch_entries_coverage(const arch_entries *entries, unsigned toolkit)
{
	SCOPED(vec_deinit) VEC(struct image) images = { 0 };

	vec_each(entry, entries) {
		unsigned cuda = toolkit ? toolkit : arch_first_toolkit(entry->arch);

		if (toolkit && !arch_entry_buildable(entry, toolkit))
			continue;
		if (entry->sass)
			*vec_push(&images) = (struct image){ .kind = IMAGE_SASS,
							     .arch = entry->arch,
							     .toolkit = cuda };
		if (entry->ptx)
			*vec_push(&images) =
				(struct image){ .kind = IMAGE_PTX,
						.arch = entry->arch,
						.ptx_isa = release_at_most(cuda)->ptx_isa };
	}

	struct container container = { .origin = ORIGIN_STANDALONE,
				       .has_kernels = KERNELS_PRESENT,
				       .images = images.at,
				       .image_count = images.count };
	struct file file = { .containers = { .at = &container, .count = 1 } };
	SCOPED(profile_deinit) struct profile profile;

	profile_init(&profile, &file);
	return coverage_of(&profile);
}
