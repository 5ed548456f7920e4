/* What stands beside an answer: the machine, and all that was assumed of it. A headline never
 * promises more than was checked. */
#include "report/headline.h"

static bool offers_driver(const struct answer *answer)
{
	vec_each(cause, &answer->causes)
		if (cause_offers_driver(cause))
			return true;
	return false;
}

/* "525 or newer", "525 to 580"; empty where that would mislead. */
static struct label words_drivers(const struct stack *stack, const struct answer *answer)
{
	const struct arch_facts *gpu = arch_find(answer->machine->sm);
	struct label oldest = words_branch(answer->oldest_driver);

	if ((answer->kind != ANSWER_LOADS && answer->kind != ANSWER_LIMITED) ||
	    !answer->oldest_driver || stack->compat || offers_driver(answer) ||
	    (gpu && gpu->class == ARCH_TEGRA))
		return (struct label){ 0 };
	if (gpu && gpu->last_cuda > answer->oldest_driver)
		return label_printf("%s to %s", oldest.text, words_branch(gpu->last_cuda).text);
	return label_printf("%s%s", oldest.text, gpu && gpu->last_cuda ? "" : " or newer");
}

/* Nobody would take x86-64 and Linux for an assumption. */
static void add_platform(struct text *text, const struct stack *stack, const struct target *machine)
{
	const struct file *other = NULL;

	if (stack->rootfs && stack->rootfs->has_other_platforms && stack->rootfs->platform)
		text_join(text, "; ", "as %s, one of the image's platforms",
			  words_head(stack->rootfs->platform, 40).text);
	vec_each(item, &stack->files) {
		const struct file *file = (*item)->file;

		if (!stack_file_counts(*item) || !file->machine)
			continue;
		if (file->format != FORMAT_PE && same_text(file->machine, cpu_names[CPU_X86_64]))
			return;
		other = file;
	}
	if (other && other->format == FORMAT_PE)
		text_join(text, "; ", "on Windows");
	else if (other && !(machine && machine->cpu) &&
		 same_text(other->machine, cpu_names[CPU_AARCH64]))
		text_join(text, "; ", "on an Arm machine");
	else if (other && !(machine && machine->cpu))
		text_join(text, "; ", "on a %s machine", other->machine);
}

struct phrase words_assumed(const struct stack *stack, const struct answer *answer)
{
	SCOPED(text_deinit) struct text text = { 0 };
	struct phrase conditions = words_conditions(answer);

	if (answer->kind == ANSWER_FAILS)
		return (struct phrase){ 0 };
	add_platform(&text, stack, answer->machine);
	if (conditions.text[0])
		text_join(&text, "; ", "%s", conditions.text);
	return phrase_printf("%s", text_string(&text));
}

struct phrase words_answered_target(const struct stack *stack, const struct answer *answer)
{
	SCOPED(text_deinit) struct text text = { 0 };
	struct label drivers = words_drivers(stack, answer);
	struct phrase assumed = words_assumed(stack, answer);

	text_printf(&text, "%s", words_target_plainly(answer->machine).text);
	if (drivers.text[0])
		text_printf(&text,
			    answer->machine->driver_assumed ? "; if its driver is %s" :
							      "; needs %s",
			    drivers.text);
	if (assumed.text[0])
		text_printf(&text, "; %s", assumed.text);
	return phrase_printf("%s", text_string(&text));
}

static void add_count(struct text *text, enum answer_kind kind, size_t count, size_t total)
{
	static const char *const verbs[ANSWER_COUNT][2] = {
		[ANSWER_NONE] = { "has nothing to load", "have nothing to load" },
		[ANSWER_LOADS] = { "loads it", "load it" },
		[ANSWER_LIMITED] = { "is limited", "are limited" },
		[ANSWER_UNKNOWN] = { "is unknown", "are unknown" },
		[ANSWER_FAILS] = { "fails", "fail" },
	};

	if (text->size)
		text_printf(text, ", %s", words_count(count).text);

	else
		text_printf(text, "%s of %s", words_count(count).text,
			    words_counted(total, "machine").text);
	text_printf(text, " %s", verbs[kind][count > 1]);
}

struct phrase words_fleet(const struct stack *stack, size_t target_count)
{
	SCOPED(text_deinit) struct text text = { 0 };
	SCOPED(index_deinit) struct index assumptions = { 0 };
	size_t counts[ANSWER_COUNT] = { 0 }, assumed_drivers = 0;

	for (size_t i = 0; i < target_count; i++) {
		counts[stack->answers[i].kind]++;
		assumed_drivers += stack->answers[i].machine->driver_assumed;
		index_add_text(&assumptions, words_assumed(stack, &stack->answers[i]).text, NULL);
	}
	for (enum answer_kind kind = ANSWER_COUNT; kind--;)
		if (counts[kind])
			add_count(&text, kind, counts[kind], target_count);
	vec_each(assumed, &assumptions.keys)
		if (assumed->size)
			text_printf(&text, "; %s", assumed->bytes);
	if (assumed_drivers)
		text_printf(&text, "; the driver of %s is assumed",
			    words_count(assumed_drivers).text);
	return phrase_printf("%s.", text_string(&text));
}
