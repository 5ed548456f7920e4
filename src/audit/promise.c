#include "audit/promise.h"

#include "cuda/release.h"
#include "model/requirement.h"

#define NO_LIMIT VERSION(63, 99)

struct range {
	unsigned low, high;
};

/* Narrows @range by one clause: ">=13", "<14.0a0", "==13.*", "~=12.4", "11.0.*". */
static void read_clause(const char *at, struct range *range)
{
	bool upper = *at == '<', lower = *at == '>' || *at == '~',
	     inclusive = !upper || at[1] == '=';
	const char *number = at + strspn(at, "<>=~ "), *end = number;
	unsigned version;

	if (!version_skip(&end, &version) || version > NO_LIMIT)
		return;

	bool has_minor = memchr(number, '.', (size_t)(end - number));
	bool has_patch = end[0] == '.' && end[1] > '0' && end[1] <= '9';
	if (!upper)
		range->low = MAX(range->low, version);
	if (*at == '~' || (!lower && !upper))
		range->high =
			has_minor && *at != '~' ? version : VERSION(version_major(version), 99);
	else if (upper)
		range->high = inclusive || has_patch ? version : version - (version > 0);
}

/* Clauses joined by "," must all hold, and "|" separates alternatives. */
static struct range read_range(const char *text)
{
	AUTO(free) char *copy = memory_printf("%.200s", text);
	struct range whole = { NO_LIMIT, 0 };

	for (char *rest = copy, *alternative; (alternative = strsep(&rest, "|"));) {
		struct range range = { 0, NO_LIMIT };

		for (char *clause; (clause = strsep(&alternative, ","));)
			read_clause(clause + strspn(clause, " ("), &range);
		whole = (struct range){ MIN(whole.low, range.low), MAX(whole.high, range.high) };
	}
	return whole;
}

static uint64_t majors_of(struct range range)
{
	uint64_t majors = 0;

	for (unsigned major = version_major(range.low); major <= version_major(range.high); major++)
		majors |= ARCH_BIT(major);
	return range.low || range.high != NO_LIMIT ? majors : 0;
}

/* "cu12", "cuda12x", "cu128", "cuda80", "cuda12.4", at the start of a word. */
static bool find_tag(const char *text, struct range *ret)
{
	for (const char *word = text; word && *word; word++) {
		const char *at = word;
		unsigned number, minor = 0;

		if ((word > text && is_letter(word[-1])) ||
		    (!skip_prefix(&at, "cuda") && !skip_prefix(&at, "cu")) ||
		    !skip_number(&at, &number) || number < 10 || number > 300)
			continue;
		if (number >= 30)
			*ret = (struct range){ version_from_cubin(number),
					       version_from_cubin(number) };
		else if (skip_prefix(&at, ".") && skip_number(&at, &minor) && minor < 10)
			*ret = (struct range){ VERSION(number, minor), VERSION(number, minor) };
		else
			*ret = (struct range){ VERSION(number, 0), VERSION(number, 99) };
		return true;
	}
	return false;
}

static bool names_minor(struct range range)
{
	return range.high != NO_LIMIT && version_minor(range.high) != 99;
}

static void add_toolkit(struct promises *promises, const char *claim, struct range range)
{
	if (majors_of(range))
		*vec_push(&promises->toolkits) =
			(struct toolkit_promise){ claim, majors_of(range),
						  names_minor(range) ? range.high : 0 };
}

/* A wheel can ask for several CUDA majors, by platform, of which the binaries need suit only one.
 */
static void widen(struct toolkit_promise *promise, const char *claim, struct range range)
{
	promise->majors |= majors_of(range);
	if (majors_of(range) && !promise->claim)
		promise->claim = claim;
}

/* Where several claims bound the driver, an installer must meet them all. */
static void raise_driver(struct promises *promises, const char *claim, unsigned cuda)
{
	if (cuda <= promises->driver)
		return;
	promises->driver = cuda;
	promises->driver_claim = claim;
}

static void read_runtime_pin(struct toolkit_promise *wheel_needs, const char *claim,
			     struct range range)
{
	if (names_minor(range)) {
		wheel_needs->highest = range.high;
		wheel_needs->claim = claim;
	}
}

static void read_requirement(struct promises *promises, const char *claim,
			     struct toolkit_promise *wheel_needs)
{
	struct requirement requirement = requirement_parse(claim);
	const char *name = requirement.name.text;
	struct range range = read_range(requirement.versions.text), tag;

	/* What an extra needs is no promise to those who do not ask for it (PEP 508). */
	if (requirement.is_conditional)
		return;
	if (same_text(name, "__cuda")) {
		raise_driver(promises, claim, range.low);
	} else if (same_text(name, "cuda-version") || same_text(name, "cudatoolkit")) {
		add_toolkit(promises, claim, range);
		/* From 11 on, these constrain __cuda only to their major. */
		raise_driver(promises, claim,
			     range.low < CUDA_MINOR_COMPATIBILITY ?
				     range.low :
				     VERSION(version_major(range.low), 0));
	} else if (same_text(name, "cuda-cudart")) {
		add_toolkit(promises, claim, range);
	} else if ((same_text(name, "cuda-arch") || same_text(name, "__cuda-arch")) && range.low) {
		promises->lowest_sm = version_major(range.low) * 10 + version_minor(range.low);
		promises->lowest_sm_claim = claim;
	} else if (same_text(name, "cuda-toolkit") || same_text(name, "nvidia-cuda-runtime")) {
		widen(wheel_needs, claim, range);
		read_runtime_pin(wheel_needs, claim, range);
	} else if (starts_with(name, "nvidia-") && find_tag(name, &tag)) {
		/* Other NVIDIA libraries have numbers of their own, so only the suffix tells. */
		widen(wheel_needs, claim, tag);
		if (starts_with(name, "nvidia-cuda-runtime-"))
			read_runtime_pin(wheel_needs, claim, range);
	}
}

static void read_variant(struct promises *promises, const char *claim)
{
	SCOPED(arch_list_deinit) struct arch_list list = { 0 };
	const char *value = claim;

	if (skip_prefix(&value, "cuda_compiler_version ")) {
		add_toolkit(promises, claim, read_range(value));
	} else if (skip_prefix(&value, "cuda_version_lower_bound ") && version_parse(value)) {
		raise_driver(promises, claim, version_parse(value));
	} else if (skip_prefix(&value, "sm_arch ") &&
		   succeeded(arch_list_parse(value, DIALECT_WHEELNEXT, 0, &list))) {
		vec_each(entry, &list.entries)
			arch_entries_add(&promises->archs, *entry);
	}
}

void promises_init(struct promises *promises, const struct package *package)
{
	struct toolkit_promise wheel_needs = { 0 }, classifiers = { .is_advisory = true };
	struct range tag;

	*promises = (struct promises){ 0 };
	if (package->format == PACKAGE_WHEEL && find_tag(package->name, &tag))
		add_toolkit(promises, arena_printf(&promises->arena, "name %s", package->name),
			    tag);
	if (package->format == PACKAGE_WHEEL && package->version &&
	    find_tag(strchr(package->version, '+'), &tag))
		add_toolkit(promises,
			    arena_printf(&promises->arena, "version %s", package->version), tag);
	vec_each(claim, &package->claims) {
		const char *last = strrchr(claim->text, ':');

		if (claim->kind == CLAIM_REQUIRES || claim->kind == CLAIM_CONSTRAINS)
			read_requirement(promises, claim->text, &wheel_needs);
		else if (claim->kind == CLAIM_VARIANT)
			read_variant(promises, claim->text);
		else if (claim->kind == CLAIM_CLASSIFIER && last)
			widen(&classifiers, claim->text, read_range(last + 1));
	}
	if (wheel_needs.majors)
		*vec_push(&promises->toolkits) = wheel_needs;
	if (classifiers.majors)
		*vec_push(&promises->toolkits) = classifiers;
}

void promises_deinit(struct promises *promises)
{
	vec_deinit(&promises->toolkits);
	vec_deinit(&promises->archs);
	arena_deinit(&promises->arena);
}
