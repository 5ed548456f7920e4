#include "package/repeats.h"

static const char *const file_keys[] = { "format", "host_arch", "linked", NULL };
static const char *const link_keys[] = { "rpath", "runpath", NULL };
static const char *const container_keys[] = { "origin", "has_kernels", NULL };
static const char *const image_keys[] = { "kind", "toolkit", "compression", NULL };

/* @last has the value that each key had last, and starts empty. */
typedef void key_visitor(json_t *object, const char *key, json_t *last);

static void visit_keys(json_t *object, const char *const *keys, key_visitor *visit, json_t *last)
{
	for (; json_is_object(object) && *keys; keys++)
		visit(object, *keys, last);
}

static void visit_files(json_t *files, key_visitor *visit)
{
	AUTO(json_decref) json_t *last = json_object();

	json_each(file, files) {
		visit_keys(file, file_keys, visit, last);
		visit_keys(json_object_get(file, "links"), link_keys, visit, last);
		json_each(container, json_object_get(file, "containers")) {
			visit_keys(container, container_keys, visit, last);
			json_each(image, json_object_get(container, "images"))
				visit_keys(image, image_keys, visit, last);
		}
	}
}

static json_t *value_or_null(const json_t *object, const char *key)
{
	return json_object_get(object, key) ? json_object_get(object, key) : json_null();
}

static void leave_out(json_t *object, const char *key, json_t *last)
{
	if (json_equal(value_or_null(object, key), value_or_null(last, key))) {
		json_object_del(object, key);
		return;
	}
	json_object_set(last, key, value_or_null(object, key));
	json_object_set(object, key, json_object_get(last, key));
}

static void restore(json_t *object, const char *key, json_t *last)
{
	if (json_object_get(object, key))
		json_object_set(last, key, json_object_get(object, key));
	else if (json_object_get(last, key))
		json_object_set(object, key, json_object_get(last, key));
}

void repeats_leave_out(json_t *files)
{
	visit_files(files, leave_out);
}

void repeats_restore(json_t *files)
{
	visit_files(files, restore);
}
