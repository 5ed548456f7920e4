/* --run: which packages are offered to the Python package to try, and what it has seen of each. */
#include "store/run.h"
#include "base/workers.h"
#include "command/helper.h"
#include "stack/exclusion.h"

/* A first import of a large package may compile thousands of modules, on a network's disk. */
#define RUN_TIMEOUT_S 120

static json_t *package_json(const struct job *job, const struct environment *environment,
			    const struct package_role *role)
{
	json_t *object = json_object(), *modules = json_array();
	bool has_prefix =
		(environment->is_virtual || environment->is_conda) && !job->uses_default_paths;

	vec_each(claim, &role->package->claims)
		if (claim->kind == CLAIM_MODULE)
			store_append(modules, store_string(claim->text));
	store_set_string(object, "name", name_normalised(role->package->name).text);
	store_set_string(object, "prefix", has_prefix ? environment->path : NULL);
	store_set(object, "modules", modules);
	store_set_bool(object, "chosen",
		       role->is_chosen || (!role->is_required && json_array_size(modules)));
	store_set_bool(object, "required", role->is_required);
	store_set_bool(object, "needs_torch", role->needs_torch);
	return object;
}

static bool can_be_run(const struct job *job, const struct environment *environment)
{
	return environment->kind == ENVIRONMENT_PYTHON && environment->space.is_on_disk &&
	       !environment->space.rootfs && !environment->is_assembled &&
	       !environment->platform.is_windows &&
	       (environment->is_virtual || environment->is_conda ||
		job_is_together(job, &job->inventory));
}

struct error *job_run_packages(struct job *job)
{
	const struct target *gpu =
		job->machine.state == MACHINE_READY && job->targets.count ? job->targets.at : NULL;
	json_t *request = helper_request("run"), *packages = json_array();
	SCOPED(vec_deinit) package_list offered = { 0 };
	SCOPED(stacks_deinit) struct stacks stacks = { 0 };
	AUTO(json_decref) json_t *reply = NULL;
	struct fields fields = { 0 };
	size_t tried = 0;

	job_build_stacks(job, &job->inventory, &(target_list){ 0 }, &stacks);
	vec_each(stack, &stacks.each) {
		vec_each(role, &(*stack)->roles) {
			if (!can_be_run(job, role->environment) || !role->package->name ||
			    package_is_ignored(*stack, role->package))
				continue;
			store_append(packages, package_json(job, role->environment, role));
			*vec_push(&offered) = (struct package *)role->package;
		}
	}
	store_set(request, "packages", packages);
	store_set_bool(request, "has_gpu", gpu);
	store_set_number(request, "jobs",
			 workers_allowed(option_number(&job->options, OPTION_JOBS, 0)));
	store_set_number(request, "timeout",
			 option_number(&job->options, OPTION_TIMEOUT, RUN_TIMEOUT_S));
	TRY(helper_ask(job, request, &reply));
	for (size_t i = 0; i < offered.count; i++) {
		fields.arena = &offered.at[i]->arena;
		struct run *run =
			field_run(&fields, json_array_get(json_object_get(reply, "runs"), i));

		if (run && gpu) {
			run->sm = gpu->sm;
			run->driver = arena_string(fields.arena, gpu->driver.number);
		}
		offered.at[i]->run = run;
		tried += run != NULL;
	}
	if (tried && !gpu)
		job_note(job, "there is no usable GPU, so --run tried the imports alone");
	if (!tried) {
		job_warn(
			job,
			"--run found nothing to try: it takes the GPU packages of a virtual or conda environment on this disk");
		job_raise(job, EXIT_UNDECIDED);
	}
	return fields.error;
}
