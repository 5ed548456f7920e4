#include <stdlib.h>
#include <string.h>

#include "base/demangle.h"
#include "report/file.h"

struct groups {
	struct index headings;
	VEC(name_list) kernels;
};

/* "at::native" for at::native::reduce<>; empty outside any namespace. */
static struct label namespace_of(const char *symbol)
{
	AUTO(free) char *name = demangle_template(symbol);
	size_t size = 0;

	for (const char *at = name; (at = strstr(at, "::")); at += 2)
		size = (size_t)(at - name);
	return label_printf("%.*s", (int)MIN(size, 80), name);
}

static name_list *group_for(struct groups *groups, const char *targets, const char *place,
			    const struct container *container)
{
	AUTO(free) char *heading = memory_printf("Stranded on %s, in %s (%s):", targets, place,
						 words_images(container).text);

	return index_text_item(&groups->headings, &groups->kernels, heading);
}

static void add_container(struct groups *groups, const char *targets,
			  const struct container *container)
{
	const struct kernel_list *kernels = container_kernel_names(container);
	struct phrase own_place = words_container(container);

	if (!kernels || !kernels->count)
		group_for(groups, targets, own_place.text, container);
	for (size_t i = 0; kernels && i < kernels->count; i++) {
		struct label space = container_source(container) ?
					     (struct label){ 0 } :
					     namespace_of(kernels->symbols[i]);
		name_list *group =
			group_for(groups, targets,
				  space.text[0] ? label_printf("namespace %s", space.text).text :
						  own_place.text,
				  container);

		*vec_push(group) = kernels->symbols[i];
	}
}

void page_stranded(struct page *page, const struct file_account *accounts, size_t count)
{
	struct groups groups = { 0 };

	/* Those most likely to be a mistake come first. */
	for (enum gap gap = 0; gap < GAP_COUNT && count; gap++) {
		vec_each(container, &accounts->file->file->containers) {
			SCOPED(text_deinit) struct text targets = { 0 };
			enum gap likeliest = GAP_COUNT;

			for (size_t i = 0; i < count; i++) {
				if (!account_of(&accounts[i], container)->is_stranded)
					continue;
				likeliest =
					MIN(likeliest, account_of(&accounts[i], container)->gap);
				text_join(&targets, ", ", "%s",
					  words_target_briefly(accounts[i].target).text);
			}
			if (likeliest == gap)
				add_container(&groups, targets.data, container);
		}
	}
	for (size_t i = 0; i < groups.kernels.count; i++) {
		page_detail(page, "%s", groups.headings.keys.at[i].bytes);
		vec_each(symbol, &groups.kernels.at[i]) {
			AUTO(free) char *name = demangle(*symbol);

			page_detail(page, "  %s", name);
		}
		vec_deinit(&groups.kernels.at[i]);
	}
	index_deinit(&groups.headings);
	vec_deinit(&groups.kernels);
}
