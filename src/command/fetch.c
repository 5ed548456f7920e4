/* What the Python package does for pins: it reads lock files, and makes records of the files that
 * the catalog lacks. */
#include "command/helper.h"
#include "model/package_version.h"

/* Of a package that the catalog lacks, "versions" fetches so many minor releases. */
#define MOST_NEW_RELEASES 6

static json_t *request_for(const char *task, const struct job *job, const struct platform *platform)
{
	json_t *request = helper_request(task);

	store_set_string(request, "python",
			 platform->python.text[0] ? platform->python.text : NULL);
	store_set_string(request, "machine",
			 same_text(platform->machine, cpu_names[CPU_AARCH64]) ? "aarch64" :
										"x86_64");
	store_set_bool(request, "is_windows", platform->is_windows);
	store_set(request, "glibc", store_version(platform->glibc));
	store_set_bool(request, "may_download", option_given(&job->options, OPTION_FETCH));
	store_set_bool(request, "is_quiet", option_given(&job->options, OPTION_QUIET));
	return request;
}

struct error *job_read_lock(struct job *job, const struct file *file, struct pins *pins)
{
	json_t *request = request_for("lock", job, &pins->platform);
	AUTO(json_decref) json_t *reply = NULL;

	store_set_string(request, "path", file->path);
	store_set_string(request, "text", file->text);
	TRY(helper_ask(job, request, &reply));
	return pins_of_lock(reply, pins);
}

static json_t *pin_json(const struct pinned *pinned)
{
	const struct pin *pin = &pinned->pin;
	json_t *object = json_object();

	store_set_string(object, "name", pin->name);
	store_set_string(object, "version", pin->version);
	store_set_string(object, "specifiers", pin->specifiers);
	store_set_string(object, "conda_build", pin->conda_build);
	store_set_string(object, "index", pin->index);
	store_set_string(object, "url", pin->url);
	store_set(object, "hashes", store_strings(&pin->hashes));
	store_set_bool(object, "is_direct", pin->is_direct);
	return object;
}

static struct error *find_records(void *context, const struct pins *pins, pinned_list *list)
{
	struct job *job = context;
	json_t *request = request_for("fetch", job, &pins->platform), *wanted = json_array();
	AUTO(json_decref) json_t *reply = NULL;
	size_t number = 0;

	vec_each(pinned, list)
		if (pinned->wants_file)
			store_append(wanted, pin_json(pinned));
	store_set(request, "wanted", wanted);
	store_set(request, "index_options", store_strings(&pins->index_options));
	TRY(helper_ask(job, request, &reply));
	vec_each(pinned, list) {
		const char *path = pinned->wants_file ?
					   json_string_value(json_array_get(
						   json_object_get(reply, "records"), number++)) :
					   NULL;
		struct record *record = NULL;

		if (path)
			TRY(catalog_borrow_file(&job->catalog, path, &record));
		pinned->record = record ? record : pinned->record;
	}
	return NULL;
}

/* A lock names its files by their hashes, so what was fetched before serves it even without
 * --fetch. */
struct record_source job_record_source(struct job *job, const struct pins *pins)
{
	return (struct record_source){ job->helper && (pins->is_whole ||
						       option_given(&job->options, OPTION_FETCH)) ?
					       find_records :
					       NULL,
				       job };
}

static struct error *fetch_release(struct job *job, const char *name, const char *version,
				   const struct platform *platform)
{
	SCOPED(pins_deinit) struct pins pins = { .platform = *platform };
	SCOPED(vec_deinit) pinned_list list = { 0 };

	TRY(pins_add(&(struct pins_reader){ &pins }, (struct pin){ name, version }));
	TRY(pins_resolve(&pins, &job->catalog, job_record_source(job, &pins), &list));
	vec_each(pinned, &list)
		if (pinned->record && pinned->was_asked_for && !pinned->record->is_built_in)
			catalog_offer(&job->catalog, (struct record *)pinned->record);
	return NULL;
}

struct error *job_fetch_releases(struct job *job, const char *name, const struct platform *platform,
				 bool *ret_has_more)
{
	const struct record *newest = catalog_next(&job->catalog, name, "", platform, NULL);
	json_t *request = request_for("releases", job, platform);
	AUTO(json_decref) json_t *reply = NULL;
	unsigned previous = 0, count = 0;

	store_set_string(request, "name", name);
	TRY(error_at(helper_ask(job, request, &reply), "%s", name));
	/* The newest comes first, so the first of each minor release is its last patch. */
	json_each(item, json_object_get(reply, "versions")) {
		const char *version = json_string_value(item);

		if (!version || (count && package_version_minor_release(version) == previous) ||
		    (newest && package_version_compare(version, newest->version) <= 0))
			continue;
		previous = package_version_minor_release(version);
		if (++count > MOST_NEW_RELEASES)
			*ret_has_more = true;
		else
			TRY(fetch_release(job, name, version, platform));
	}
	return NULL;
}
