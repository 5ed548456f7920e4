#include "audit/finding.h"

void finding_list_deinit(finding_list *findings)
{
	vec_each(finding, findings) {
		vec_deinit(&finding->containers);
		vec_deinit(&finding->sources);
		vec_deinit(&finding->paths);
	}
	vec_deinit(findings);
}

/* A cause of the stack is one fact, however many files it strikes. Each problem of a file is its
 * own. */
static char *fact_of(const struct finding *part)
{
	const void *place = part->cause ? (const void *)part->cause : part->file;

	return memory_printf("%d %d %p %p %s\n%s\n%s\n%s", part->rule, part->severity, place,
			     (const void *)part->list, place ? "" : part->path,
			     part->cause ? "" : part->subject, part->text ? part->text : "",
			     part->waived_by ? part->waived_by : "");
}

static int compare_containers(const void *a, const void *b)
{
	const struct container *x = *(const struct container *const *)a,
			       *y = *(const struct container *const *)b;

	return x->size != y->size ? COMPARE(y->size, x->size) : COMPARE(x, y);
}

static void name_sources(struct finding *finding)
{
	SCOPED(index_deinit) struct index seen = { 0 };

	vec_sort(&finding->containers, compare_containers);
	vec_each(container, &finding->containers) {
		const char *source = container_source(*container);

		if (source && index_add_text(&seen, source, NULL))
			*vec_push(&finding->sources) = source;
	}
	if (finding->source && finding->sources.count)
		finding->source = finding->sources.at[0];
}

void findings_merge(const finding_list *parts, finding_list *ret)
{
	SCOPED(index_deinit) struct index facts = { 0 };

	vec_each(part, parts) {
		AUTO(free) char *fact = fact_of(part);
		struct finding *whole = index_text_item(&facts, ret, fact);

		if (!whole->path) {
			*whole = *part;
			whole->containers = (container_list){ 0 };
			whole->container_count = 0;
		}
		if (*part->path &&
		    (!whole->paths.count ||
		     (part->cause &&
		      !same_text(whole->paths.at[whole->paths.count - 1], part->path))))
			*vec_push(&whole->paths) = part->path;
		vec_each(container, &part->containers)
			*vec_push(&whole->containers) = *container;
		whole->container_count += part->container_count;
		if (!whole->source)
			whole->source = part->source;
	}
	vec_each(finding, ret)
		name_sources(finding);
}
