#include "store/run.h"

json_t *store_run(const struct run *run)
{
	json_t *object = json_object();

	store_set_string(object, "outcome", run_outcome_names[run->outcome]);
	store_set_bool(object, "imported", run->has_imported);
	store_set_string(object, "error", run->error);
	store_set_string(object, "output", run->output);
	store_set(object, "mapped", store_strings(&run->mapped));
	store_set_number(object, "milliseconds", run->milliseconds);
	store_set(object, "cc", store_cc(run->sm));
	store_set_string(object, "driver", run->driver);
	return object;
}

struct run *field_run(struct fields *fields, const json_t *object)
{
	if (!json_is_object(object))
		return NULL;
	struct run *run = arena_zeroed(fields->arena, 1, sizeof(*run));
	unsigned cc = field_version(fields, object, "cc");

	run->outcome = field_enum(fields, object, "outcome", run_outcome_names, -1);
	run->has_imported = field_bool(fields, object, "imported");
	run->error = field_string(fields, object, "error");
	run->output = field_string(fields, object, "output");
	run->milliseconds = field_number(fields, object, "milliseconds");
	run->sm = 10 * version_major(cc) + version_minor(cc);
	run->driver = field_string(fields, object, "driver");
	field_strings(fields, object, "mapped", &run->mapped);
	vec_freeze(&run->mapped, fields->arena);
	return run;
}
