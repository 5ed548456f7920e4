#include "base/demangle.h"
#include "store/machine.h"
#include "store/report.h"

static const char *const trial_state_names[TRIAL_STATE_COUNT] = { "not-tried", "answered",
								  "crashed", "hung" };

static int collect(const char *piece, size_t size, void *buffer)
{
	text_add(buffer, piece, size);
	return 0;
}

/* Prints and releases @value. An object can be left open, for an array to be streamed into it. */
static void emit(struct report_writer *writer, const char *before, json_t *value, bool leave_open)
{
	writer->buffer.size = 0;
	if (json_dump_callback(value, collect, &writer->buffer, JSON_ENCODE_ANY))
		memory_exhausted();
	fputs(before, writer->out);
	fwrite(writer->buffer.data, 1, writer->buffer.size - leave_open, writer->out);
	json_decref(value);
}

static json_t *image_json(const struct image *image)
{
	json_t *object = json_object();

	store_set_string(object, "kind", image_kind_names[image->kind]);
	store_set_string(object, "arch",
			 image->kind == IMAGE_UNKNOWN ? NULL : image_label(image).text);
	store_set(object, "ptx_isa", store_version(image->ptx_isa));
	store_set(object, "toolkit", store_version(image->toolkit));
	store_set_bool(object, "toolkit_inferred", image->toolkit_inferred);
	store_set_string(object, "compression", codec_names[image->codec]);
	store_set_number(object, "stored_size", image->stored_size);
	store_set_number(object, "unpacked_size", image->unpacked_size);
	store_set_number(object, "header_size", image->header_size);
	store_set_bool(object, "debug", image->debug);
	store_set_string(object, "options", image->options);
	store_set_string(object, "identifier", image->identifier);
	store_set_bool(object, "grouped", image->grouped);
	/* The rest are rare, and absent where they do not apply. */
	if (image->kind == IMAGE_UNKNOWN)
		store_set_number(object, "raw_kind", image->raw_kind);
	if (image->elf_sm && image->elf_sm != image->arch.sm)
		store_set_string(object, "cubin_arch",
				 arch_label("sm_", (struct arch){ image->elf_sm, 0 }).text);
	if (image->obfuscated)
		store_set_bool(object, "obfuscated", true);
	if (image->damaged)
		store_set_bool(object, "damaged", true);
	return object;
}

static json_t *trial_json(const struct file *file, const struct container *container,
			  const struct judgement *judgement)
{
	const struct trial *trial = &judgement->trials[container - file->containers.at];
	json_t *object = json_object();

	store_set_string(object, "state", trial_state_names[trial->state]);
	store_set(object, "error_code",
		  trial->state == TRIAL_ANSWERED ? json_integer(trial->status) : json_null());
	store_set_string(object, "error", cuda_status_name(trial->status));
	store_set_string(object, "log", trial->log);
	store_set_string(object, "agreement",
			 agreement_names[judgement_agreement(file, judgement, container)]);
	return object;
}

static json_t *load_json(const struct assessment *assessment, const struct container *container,
			 const struct judgement *judgement)
{
	struct load load = judgement->loads[shape_number(&assessment->judge, container)];
	json_t *object = json_object();

	store_set_string(object, "outcome", outcome_names[load.outcome]);
	store_set(object, "image",
		  load.image >= 0 && !load.input ? json_integer(load.image) : json_null());
	store_set_string(object, "reason", reason_names[load.reason]);
	store_set_string(object, "error", cuda_status_name(load.status));
	if (load.assumption)
		store_set_string(object, "assumption", assumption_names[load.assumption]);
	if (load.input)
		store_set(object, "fallback",
			  json_pack("{s:I, s:o}", "container",
				    (json_int_t)(load.input - assessment->file->containers.at),
				    "image",
				    load.image >= 0 ? json_integer(load.image) : json_null()));
	if (load.outcome == OUTCOME_FAILS)
		store_set_string(object, "gap",
				 gap_names[gap_of(container, load, judgement->target->sm)]);
	if (judgement->trials)
		store_set(object, "trial", trial_json(assessment->file, container, judgement));
	return object;
}

static json_t *kernels_json(const struct kernel_list *kernels)
{
	json_t *array = kernels ? json_array() : json_null();

	for (size_t i = 0; kernels && i < kernels->count; i++) {
		AUTO(free) char *name = demangle(kernels->symbols[i]);

		json_array_append_new(array,
				      json_pack("{s:o, s:o}", "name", store_string(name), "symbol",
						store_string(kernels->symbols[i])));
	}
	return array;
}

static json_t *container_json(const struct report_writer *writer,
			      const struct assessment *assessment,
			      const struct container *container)
{
	json_t *object = json_object(), *images = json_array(), *loads = json_array();

	store_set_string(object, "section", container->section);
	store_set_number(object, "offset", container->offset);
	store_set_number(object, "size", container->size);
	store_set_string(object, "origin", origin_names[container->origin]);
	store_set(object, "has_kernels",
		  container->has_kernels ? json_boolean(container->has_kernels == ANSWER_YES) :
					   json_null());
	store_set_bool(object, "counts", container_counts(&assessment->judge, container));
	store_set_string(object, "source", container->source);
	store_set_string(object, "member", container->member);
	store_set(object, "device_link",
		  container->device_link ? json_integer(container->device_link) : json_null());
	if (container->bare)
		store_set_bool(object, "bare", true);
	if (container->managed)
		store_set_bool(object, "managed", true);
	if (container->damaged)
		store_set_bool(object, "damaged", true);
	each_image(image, container)
		json_array_append_new(images, image_json(image));
	for (size_t i = 0; i < assessment->target_count; i++)
		json_array_append_new(loads,
				      load_json(assessment, container, &assessment->judgements[i]));
	store_set(object, "images", images);
	store_set(object, "loads", loads);
	if (writer->with_kernels)
		store_set(object, "kernels", kernels_json(container->kernels));
	return object;
}

json_t *store_coverage(const struct coverage *coverage)
{
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:b}", "native",
			 store_gpus(coverage->native), "jit", store_gpus(coverage->jit), "partial",
			 store_gpus(coverage->partial), "unknown", store_gpus(coverage->unknown),
			 "driver_floor", store_branch(coverage->floor), "jit_driver_floor",
			 store_branch(coverage->jit_floor), "floor_is_lower_bound",
			 coverage->floor_is_lower_bound);
}

static json_t *counts_json(const char *const *names, const size_t *counts, size_t count)
{
	json_t *object = json_object();

	for (size_t i = 0; i < count; i++)
		store_set_number(object, names[i], counts[i]);
	return object;
}

static json_t *verdict_json(const struct file *file, const struct judgement *judgement)
{
	const struct verdict *verdict = &judgement->verdict;
	bool has_failure = verdict->kind == VERDICT_FAILS || verdict->kind == VERDICT_PARTIAL;
	json_t *object = json_object();

	store_set_string(object, "verdict", verdict_names[verdict->kind]);
	store_set_string(object, "error",
			 has_failure ? cuda_status_name(verdict->cause.status) : NULL);
	store_set_string(object, "reason", reason_names[verdict->cause.reason]);
	store_set_string(object, "scope", has_failure ? scope_names[verdict->scope] : NULL);
	store_set_string(object, "assumption", assumption_names[verdict->cause.assumption]);
	store_set(object, "container",
		  verdict->culprit ? json_integer(verdict->culprit - file->containers.at) :
				     json_null());
	store_set(object, "fix_driver", store_branch(judgement->mending_driver));
	store_set(object, "outcomes",
		  counts_json(outcome_names, verdict->outcomes, OUTCOME_UNUSED));
	store_set(object, "gaps", counts_json(gap_names, verdict->gaps, GAP_COUNT));
	return object;
}

static json_t *runtime_json(const struct runtime *runtime)
{
	if (runtime->linkage == LINKAGE_NONE)
		return json_null();
	return json_pack("{s:s, s:o, s:o, s:b}", "linkage", linkage_names[runtime->linkage],
			 "library", store_string(runtime->library), "version",
			 store_version(runtime->version), "inferred", runtime->inferred);
}

static json_t *place_json(const struct file *file)
{
	json_t *object = json_object();
	AUTO(free) char *root = memory_printf("%.*s", (int)file->root_size, file->path);

	store_path(object, "path", file->path);
	store_path(object, "root", root);
	store_set_string(object, "reach", reach_names[file->reach]);
	return object;
}

static json_t *file_json(const struct assessment *assessment)
{
	const struct file *file = assessment->file;
	json_t *object = place_json(file), *verdicts = json_array(), *problems = json_array();

	store_set_string(object, "format", file_format_names[file->format]);
	store_set_string(object, "host_arch", file->machine);
	store_set_number(object, "size", file->size);
	store_set_number(object, "device_code_size", file_device_code_size(file));
	store_set_bool(object, "linked", file->linked);
	store_set(object, "runtime", runtime_json(&file->runtime));
	store_set_bool(object, "device_link_missing", file->device_link_missing);
	store_set_bool(object, "links_nvrtc", file->links_nvrtc);
	store_set_bool(object, "links_nvjitlink", file->links_nvjitlink);
	store_set_string(object, "variant_key", assessment->variant_key);
	store_set(object, "serves", store_coverage(&assessment->coverage));
	for (size_t i = 0; i < assessment->target_count; i++)
		json_array_append_new(verdicts, verdict_json(file, &assessment->judgements[i]));
	vec_each(problem, &file->problems)
		json_array_append_new(
			problems, json_pack("{s:s, s:o}", "kind", error_kind_names[problem->kind],
					    "message", store_string(problem->message)));
	store_set(object, "verdicts", verdicts);
	store_set(object, "problems", problems);
	return object;
}

void report_begin(struct report_writer *writer, const target_list *targets,
		  const struct machine *machine)
{
	json_t *document = store_document();

	store_set(document, "targets", store_targets(targets));
	store_set(document, "machine", machine ? store_machine(machine) : json_null());
	emit(writer, "", document, true);
	fputs(",\n\"files\": [", writer->out);
	writer->packages = json_array();
	writer->plain_files = json_array();
}

void report_add_file(struct report_writer *writer, const struct assessment *assessment)
{
	const struct file *file = assessment->file;

	if (file_is_plain(file)) {
		json_array_append_new(writer->plain_files, place_json(file));
		return;
	}
	emit(writer, writer->file_count++ ? ",\n " : "\n ", file_json(assessment), true);
	fputs(", \"containers\": [", writer->out);
	vec_each(container, &file->containers)
		emit(writer, container == file->containers.at ? "\n  " : ",\n  ",
		     container_json(writer, assessment, container), false);
	fputs("]}", writer->out);
}

void report_add_package(struct report_writer *writer, const struct package *package)
{
	json_t *object = json_object();

	store_path(object, "path", package->path);
	store_set_string(object, "format", package_format_names[package->format]);
	store_set_string(object, "name", package->name);
	store_set_string(object, "version", package->version);
	for (size_t kind = 0; kind < CLAIM_KIND_COUNT; kind++)
		store_set(object, claim_kind_names[kind], json_array());
	vec_each(claim, &package->claims)
		json_array_append_new(json_object_get(object, claim_kind_names[claim->kind]),
				      store_string(claim->text));
	json_array_append_new(writer->packages, object);
}

static json_t *variants_json(const struct tally *tally)
{
	json_t *array = json_array();

	vec_each(unit, &tally->units) {
		if (unit->file_count < 2)
			continue;

		json_t *verdicts = json_array();
		for (size_t i = 0; i < tally->target_count; i++) {
			json_t *loading = json_array();

			vec_each(name, &unit->standings[i].loading)
				json_array_append_new(loading, store_string(*name));
			json_array_append_new(verdicts,
					      json_pack("{s:s, s:o}", "verdict",
							verdict_names[unit->standings[i].kind],
							"loadable", loading));
		}
		json_array_append_new(array, json_pack("{s:o, s:I, s:o}", "variant_key",
						       store_string(unit->path), "file_count",
						       (json_int_t)unit->file_count, "verdicts",
						       verdicts));
	}
	return array;
}

static json_t *summary_json(const struct tally *tally)
{
	json_t *object = json_object(), *verdicts = json_array();

	for (size_t i = 0; i < tally->target_count; i++)
		json_array_append_new(verdicts,
				      json_pack("{s:s, s:o}", "verdict",
						verdict_names[tally->totals[i].kind], "path",
						store_string(tally->totals[i].worst_path)));
	store_set_number(object, "files_with_device_code", tally->files_with_code);
	store_set_number(object, "files_with_problems", tally->files_with_problems);
	store_set_number(object, "device_code_size", tally->whole.device_code_size);
	store_set(object, "serves", store_coverage(&tally->whole.coverage));
	store_set_string(object, "driver_floor_set_by", tally->sets_floor);
	store_set(object, "variants", variants_json(tally));
	store_set(object, "verdicts", verdicts);
	return object;
}

void report_end(struct report_writer *writer, const struct tally *tally, uint64_t examined)
{
	emit(writer, "],\n\"packages\": ", TAKE(writer->packages), false);
	emit(writer, ",\n\"plain_files\": ", TAKE(writer->plain_files), false);
	emit(writer, ",\n\"examined\": ", json_integer((json_int_t)examined), false);
	emit(writer, ",\n\"summary\": ", summary_json(tally), false);
	fputs("}\n", writer->out);
	text_deinit(&writer->buffer);
}
