#include "faults/kind.h"

#include <pthread.h>

#define MOST_KINDS 256

static const struct family *const families[] = {
	&machine_family,  &oci_family,	 &file_family,	    &link_family, &code_family,
	&compiler_family, &build_family, &companion_family, &run_family
};
static const struct fault_kind *kinds[MOST_KINDS + 1], *named_kinds[MOST_KINDS];
static size_t named_count;

static void sort_kinds(void)
{
	size_t count = 0;

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		for (size_t i = 0; i < COUNT_OF(families); i++) {
			for (const struct fault_kind *kind = families[i]->kinds;
			     kind < families[i]->kinds + families[i]->count; kind++) {
				if (kind->stage == stage)
					kinds[count++] = kind;
				if (kind->stage == stage && kind->name)
					named_kinds[named_count++] = kind;
			}
		}
	}
}

const struct fault_kind *const *all_kinds(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, sort_kinds);
	return kinds;
}

size_t named_kind_count(void)
{
	all_kinds();
	return named_count;
}

struct named_kind named_kind_at(size_t number)
{
	const struct fault_kind *kind = named_kinds[MIN(number, named_kind_count() - 1)];

	return (struct named_kind){ kind->name, kind->weight, kind->facts,
				    !kind->in_link && !kind->in_environment && !kind->after_all };
}

const char *fault_name(const struct fault *fault)
{
	return fault->kind->name ? fault->kind->name : reason_names[fault->reason];
}

bool fault_has(const struct fault *fault, enum trait trait)
{
	return (fault->kind->traits |
		(fault->kind->stage <= STAGE_UNEXPLAINED ? TRAIT_OF_MACHINE : 0)) &
	       trait;
}

bool fault_depends_on_target(const struct fault *fault)
{
	return !fault->kind->in_environment && !fault->kind->after_all &&
	       !fault->kind->without_target && !fault->link &&
	       (!fault->kind->in_link || fault->kind->in_stack);
}

bool fault_is_trouble(const struct fault *fault)
{
	if (fault->reason)
		return fault->weight == ANSWER_FAILS;
	return fault->weight >= ANSWER_LIMITED && fault->weight != ANSWER_UNKNOWN &&
	       !fault_has(fault, TRAIT_NO_RELEASE_MENDS) && (fault->file || fault->package);
}

void propose(const struct proposer *proposer, struct fix fix)
{
	fix.edits.at =
		arena_copy(proposer->arena, fix.edits.at, fix.edits.count * sizeof(struct edit));
	*vec_push(proposer->cause->fixes) = fix;
}

void propose_driver(const struct proposer *proposer, bool may_go_back)
{
	propose(proposer,
		(struct fix){ FIX_DRIVER, .edits = EDITS({ may_go_back ? EDIT_ANY_DRIVER :
									 EDIT_NEWER_DRIVER }) });
}

void propose_reinstalling(const struct proposer *proposer, const struct package *package)
{
	propose(proposer, (struct fix){ FIX_REINSTALL, .subject = package->name,
					.edits = EDITS({ EDIT_REINSTALL, .package = package }) });
}

void cause_propose(const struct cause *cause, struct arena *arena)
{
	if (cause->fault->kind->propose)
		cause->fault->kind->propose(&(struct proposer){ cause, cause->fault, arena });
}

bool cause_is_ended(const struct cause *cause, const struct faults *after, bool may_fail_otherwise)
{
	const struct fault *first = cause->fault;

	if (first->kind->is_ended)
		return !after->start.status && first->kind->is_ended(cause, after);
	vec_each(fault, &after->list)
		if (fault->kind == first->kind && fault->subject == first->subject)
			return false;
	/* What comes before any code must not give way to another failure. */
	return may_fail_otherwise || (!after->start.status && (first->kind->stage > STAGE_CODE ||
							       after->answer <= ANSWER_LIMITED));
}

bool fault_is_system_need(const struct fault *fault)
{
	if (!fault_has(fault, TRAIT_LACKS_LIBRARY) || fault->weight > WEIGHT_CONDITION)
		return false;
	return fault->weight == WEIGHT_CONDITION ||
	       (!fault->link->is_opened_later &&
		(library_name_parse(fault->need).library || library_is_torch(fault->need)));
}

/* The newest toolkit whose SASS the driver runs. */
static unsigned newest_toolkit_for(const struct driver *driver)
{
	const struct release *release = release_newest();

	while (release > release_table && !driver_runs_toolkit(driver, release->cuda, false))
		release--;
	return release->cuda;
}

bool toolkits_for(const struct target *target, struct fix *fix)
{
	const struct arch_facts *gpu = arch_find(target->sm);
	unsigned last = newest_toolkit_for(&target->driver);

	if (gpu && gpu->last_toolkit)
		last = MIN(last, gpu->last_toolkit);
	fix->arch = (struct arch){ target->sm };
	fix->first = gpu ? gpu->first_toolkit : 0;
	/* Thor had another number before CUDA 13. */
	if (target->sm == SM_THOR && last < fix->first) {
		fix->arch.sm = SM_THOR_OLD;
		fix->first = arch_first_toolkit(fix->arch);
	}
	fix->last = last < release_newest()->cuda ? last : 0;
	return fix->first <= last;
}
