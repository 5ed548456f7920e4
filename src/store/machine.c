#include "store/machine.h"

#include "cuda/status.h"
#include "target/gpu_name.h"

static void set_driver(json_t *object, const struct driver *driver)
{
	struct label number = driver_label(driver);

	store_set_string(object, "driver", number.text[0] ? number.text : NULL);
	store_set(object, "cuda", store_version(driver_known_cuda(driver)));
}

static void set_settings(json_t *object, const struct settings *settings)
{
	store_set_bool(object, "force_jit", settings->force_jit);
	store_set_bool(object, "disable_jit", settings->disable_jit);
	store_set_string(object, "loading", loading_names[settings->loading]);
}

json_t *store_target(const struct target *target)
{
	json_t *object = json_object();

	store_set_string(object, "gpu", target->gpu[0] ? target->gpu : NULL);
	store_set(object, "cc", store_cc(target->sm));
	set_driver(object, &target->driver);
	set_settings(object, &target->settings);
	store_set_bool(object, "observed", target->observed);
	store_set_number(object, "count", target->count);
	store_set_bool(object, "driver_assumed", target->driver_assumed);
	store_set_string(object, "cpu", cpu_names[target->cpu]);
	store_set(object, "hosts", store_strings(&target->hosts));
	return object;
}

json_t *store_targets(const target_list *targets)
{
	json_t *array = json_array();

	vec_each(target, targets)
		store_append(array, store_target(target));
	return array;
}

static json_t *setup_json(const struct setup *setup)
{
	json_t *object = json_object(), *gpus = json_array();

	vec_each(gpu, &setup->gpus)
		store_append(gpus, json_pack("{s:o, s:o, s:o}", "model", store_string(gpu->model),
					     "pci_device", store_number_or_null(gpu->pci_device),
					     "held_by", store_string(gpu->held_by)));
	store_set(object, "gpus", gpus);
	for (enum setup_fact fact = 0; fact < SETUP_FACT_COUNT; fact++)
		store_set(object, setup_fact_names[fact],
			  setup->facts[fact] ? json_boolean(setup_has(setup, fact)) : json_null());
	for (enum node node = 0; node < NODE_COUNT; node++)
		store_set_string(object, node_names[node], node_state_names[setup->nodes[node]]);
	store_set_string(object, "node_group", setup->node_group);
	store_set(object, "address_limit", store_number_or_null(setup->address_limit));
	return object;
}

json_t *store_machine(const struct machine *machine)
{
	json_t *object = json_object();
	unsigned cuda = machine->driver.cuda;

	store_set_string(object, "state", machine_state_names[machine->state]);
	store_set(object, "error_code",
		  machine->state == MACHINE_FAILED ? json_integer(machine->status) : json_null());
	store_set_string(object, "error",
			 machine->state == MACHINE_FAILED ? cuda_status_name(machine->status) :
							    NULL);
	store_set_string(object, "described_by", machine->described_by);
	store_set_string(object, "libcuda", machine->libcuda);
	store_set_string(object, "kernel_module", machine->kernel_module);
	set_driver(object, &machine->driver);
	store_set(object, "max_ptx_isa",
		  store_version(cuda && release_find(cuda) ? release_find(cuda)->ptx_isa : 0));
	store_set_string(object, "visible_devices", machine->visible_devices);
	set_settings(object, &machine->settings);
	store_set(object, "setup", setup_json(&machine->setup));
	return object;
}

static struct driver read_driver(struct fields *fields, const json_t *object)
{
	const char *number = field_string(fields, object, "driver");
	unsigned cuda = field_version(fields, object, "cuda");
	struct driver driver = { 0 };

	if (number && !driver_from_number(number, &driver) && !cuda)
		fields_reject(fields, "driver", "a driver's number");
	if (cuda) {
		driver.cuda = cuda;
		driver.newer_than_tables = driver_from_cuda(cuda).newer_than_tables;
	}
	return driver;
}

static struct settings read_settings(struct fields *fields, const json_t *object)
{
	return (struct settings){
		.force_jit = field_bool(fields, object, "force_jit"),
		.disable_jit = field_bool(fields, object, "disable_jit"),
		.loading = field_enum(fields, object, "loading", loading_names, LOADING_DEFAULT),
	};
}

static void read_target(struct fields *fields, const json_t *object, const struct machine *troubled,
			target_list *targets)
{
	const char *gpu = field_string(fields, object, "gpu"),
		   *cc = field_string(fields, object, "cc");
	uint64_t count = field_number(fields, object, "count");
	struct target target = {
		.driver = read_driver(fields, object),
		.settings = read_settings(fields, object),
		.observed = field_bool(fields, object, "observed"),
		.driver_assumed = field_bool(fields, object, "driver_assumed"),
		.cpu = field_enum(fields, object, "cpu", cpu_names, CPU_UNSTATED),
		.count = (unsigned)MIN(MAX(count, 1), 1000000),
		.device = -1,
		.troubled = troubled,
	};

	field_strings(fields, object, "hosts", &target.hosts);
	if (!cc || !succeeded(capability_from_text(cc, &target.sm)) || !target.sm)
		fields_reject(fields, "cc", "a compute capability such as \"8.6\"");
	if (!target.driver.cuda)
		fields_reject(fields, "cuda", "the driver's CUDA version");
	if (targets->count == MAX_TARGETS)
		fields_reject(fields, "targets", "at most 1,000 distinct ones");
	target_set_gpu(&target, gpu ? gpu : "");
	if (!fields->error)
		target_list_add(targets, &target);
	vec_deinit(&target.hosts);
}

static struct setup read_setup(struct fields *fields, const json_t *object)
{
	struct setup setup = { .node_group = field_string(fields, object, "node_group"),
			       .address_limit = field_number(fields, object, "address_limit") };

	json_each(gpu, json_object_get(object, "gpus"))
		*vec_push(&setup.gpus) =
			(struct installed_gpu){ field_string(fields, gpu, "model"),
						(unsigned)field_number(fields, gpu, "pci_device"),
						field_string(fields, gpu, "held_by") };
	vec_freeze(&setup.gpus, fields->arena);
	for (enum setup_fact fact = 0; fact < SETUP_FACT_COUNT; fact++)
		if (json_is_boolean(json_object_get(object, setup_fact_names[fact])))
			setup.facts[fact] =
				knowledge_of(field_bool(fields, object, setup_fact_names[fact]));
	for (enum node node = 0; node < NODE_COUNT; node++)
		setup.nodes[node] = field_enum(fields, object, node_names[node], node_state_names,
					       NODE_NOT_KNOWN);
	return setup;
}

static void read_details(struct fields *fields, const json_t *object, struct machine *machine)
{
	machine->state = field_enum(fields, object, "state", machine_state_names, MACHINE_READY);
	machine->status = (unsigned)field_number(fields, object, "error_code");
	machine->libcuda = field_string(fields, object, "libcuda");
	machine->kernel_module = field_string(fields, object, "kernel_module");
	machine->visible_devices = field_string(fields, object, "visible_devices");
	machine->driver = read_driver(fields, object);
	machine->settings = read_settings(fields, object);
	machine->setup = read_setup(fields, json_object_get(object, "setup"));
}

/* Where the first line that opens one of our documents starts; NULL if there is none. */
static const char *machine_start(const char *text)
{
	const char *schema = strstr(text, "\"schema\"");

	for (const char *line = text; schema && line && line < schema;
	     line = strpbrk(line, "\r\n")) {
		line = skip_spaces(line);
		if (*line == '{')
			return line;
	}
	return NULL;
}

/* What stands between documents, such as a Markdown fence, is passed over. */
static struct reader next_document(struct reader bytes)
{
	return reader_from(bytes, MIN(reader_find_literal(bytes, 0, "{"), bytes.size));
}

bool store_holds_machine(const char *text)
{
	return machine_start(text);
}

struct error *store_read_machine(const char *text, struct machine *ret)
{
	struct reader bytes = reader_of(machine_start(text), strlen(machine_start(text)));
	struct fields fields = { .arena = &ret->arena };

	ret->described_by = "fatscan's JSON";
	for (bool first = true; bytes.size && !fields.error; first = false) {
		AUTO(json_decref) json_t *root = NULL;
		size_t used;

		TRY(store_parse(bytes, &used, &root));
		read_details(&fields, json_object_get(root, "machine"), ret);

		const struct machine *troubled = machine_if_troubled(ret, &ret->arena);
		/* Details are one machine's; of several, each target keeps what it needs of its
		 * own. */
		if (!first)
			read_details(&fields, NULL, ret);

		const json_t *targets = field_array(&fields, root, "targets");
		json_each(target, targets)
			read_target(&fields, target, troubled, &ret->targets);
		bytes = next_document(reader_from(bytes, used));
	}
	return fields.error;
}
