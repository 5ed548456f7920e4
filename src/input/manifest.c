#include "input/manifest.h"

#include <inttypes.h>

#include "base/json.h"
#include "base/path.h"

#define MAX_LINK_DEPTH 8
#define MAX_INDEX_DEPTH 4
#define MAX_DESCRIPTORS 1024

/* One image of the archive, before its platform is chosen. */
struct candidate {
	struct oci_spec spec;
	struct error *problem;
	bool is_absent; /* an index lists it, but only other platforms' blobs were saved */
};

struct reading {
	struct oci_archive *archive;
	VEC(struct candidate) candidates;
	size_t descriptors_read;
	const char *usual_platform;
};

static const struct blob *find_blob(const struct oci_archive *archive, const char *name)
{
	size_t number;

	for (int depth = 0; name && depth < MAX_LINK_DEPTH; depth++) {
		AUTO(free) char *plain = path_join("", name);

		if (!index_find_text(&archive->names, plain, &number))
			return NULL;
		if (!archive->blobs.at[number]->link)
			return archive->blobs.at[number];
		name = archive->blobs.at[number]->link;
	}
	return NULL;
}

/* "sha256:HEX" is at blobs/sha256/HEX. */
static const struct blob *find_by_digest(const struct oci_archive *archive, const char *digest)
{
	size_t algorithm = digest ? strcspn(digest, ":") : 0;

	if (!algorithm || !digest[algorithm])
		return NULL;

	AUTO(free) char *name =
		memory_printf("blobs/%.*s/%s", (int)algorithm, digest, digest + algorithm + 1);
	/* skopeo's folder has it under its digits alone. */
	return find_blob(archive, name) ? find_blob(archive, name) :
					  find_blob(archive, digest + algorithm + 1);
}

/* A blob that is named after its digest must have it. */
static struct error *check_digest(const struct blob *blob)
{
	const char *hex = base_name(blob->name);

	skip_prefix(&hex, "sha256:");
	if (!blob->digest[0] || !oci_names_layer(hex) || strstr(blob->name, "sha512") ||
	    starts_with(hex, blob->digest + strlen("sha256:")))
		return NULL;
	return error_new(ERROR_DAMAGED, "%s is corrupt: its digest is %s", blob->name,
			 blob->digest);
}

static struct error *read_json(const struct blob *blob, const char *what, json_t **ret)
{
	if (!blob)
		return error_new(ERROR_TRUNCATED, "the image is incomplete: its %s is missing",
				 what);
	if (!blob->json.data)
		return error_new(ERROR_DAMAGED, "its %s, %s, is not JSON of at most 4 MiB", what,
				 blob->name);
	TRY(check_digest(blob));
	return error_at(json_read_metadata(blob->json, ret), "%s", blob->name);
}

static const char *platform_of(struct oci_archive *archive, const json_t *object)
{
	const char *system = json_text(object, "os"),
		   *processor = json_text(object, "architecture");

	return processor ? arena_printf(&archive->arena, "%s/%s", system ? system : "linux",
					processor) :
			   NULL;
}

/* Without the items that made no layer, the history pairs with the layers in order. */
static struct error *read_config(struct oci_archive *archive, const struct blob *blob,
				 struct oci_spec *spec)
{
	AUTO(json_decref) json_t *config = NULL;
	size_t layer = 0;

	TRY(read_json(blob, "configuration", &config));
	if (!spec->platform)
		spec->platform = platform_of(archive, config);
	json_each(variable, json_object_get(json_object_get(config, "config"), "Env"))
		if (json_is_string(variable))
			*vec_push(&spec->variables) =
				arena_string(&archive->arena, json_string_value(variable));
	/* An older docker names a layer by something else than its digest, which then stands only
	 * here. */
	for (size_t i = 0; i < spec->layers.count; i++) {
		const struct blob *own = spec->layers.at[i].blob;
		const char *digest = json_string_value(json_array_get(
			json_object_get(json_object_get(config, "rootfs"), "diff_ids"), i));

		if (digest && own->digest[0] && ends_with(own->name, "/layer.tar") &&
		    starts_with(digest, "sha256:") && !same_text(digest, own->digest))
			return error_new(ERROR_DAMAGED, "%s is corrupt: its digest is %s",
					 own->name, own->digest);
	}
	json_each(step, json_object_get(config, "history"))
		if (!json_is_true(json_object_get(step, "empty_layer")) &&
		    layer < spec->layers.count)
			spec->layers.at[layer++].created_by =
				arena_string(&archive->arena, json_text(step, "created_by"));
	return NULL;
}

/* @descriptor is NULL in docker's own form, which states no sizes. */
static struct error *add_layer(struct oci_archive *archive, const struct blob *blob,
			       const char *name, const json_t *descriptor, struct oci_spec *spec)
{
	const char *type = json_text(descriptor, "mediaType");
	const json_t *size = json_object_get(descriptor, "size");
	size_t number = spec->layers.count + 1;

	if (number > MAX_LAYERS)
		return error_new(ERROR_LIMIT, "the image has more than %d layers", MAX_LAYERS);
	if (type && strstr(type, "encrypted"))
		return error_new(ERROR_UNSUPPORTED, "layer %zu is encrypted", number);
	if (!blob)
		return error_new(ERROR_TRUNCATED,
				 "the image is incomplete: layer %zu (%.80s) is missing", number,
				 name ? name : "unnamed");
	if (json_is_integer(size) && blob->size_known &&
	    blob->size != (uint64_t)json_integer_value(size))
		return error_new(ERROR_TRUNCATED,
				 "layer %zu has %" PRIu64
				 " bytes, and its manifest says %" JSON_INTEGER_FORMAT,
				 number, blob->size, json_integer_value(size));
	if (blob->damage)
		return error_new(blob->damage->kind, "layer %zu: %s", number,
				 blob->damage->message);
	if (!blob->is_layer)
		return error_new(
			ERROR_DAMAGED,
			"layer %zu (%.80s) is no tar archive; it may be encrypted or corrupt",
			number, name);
	TRY(check_digest(blob));
	*vec_push(&spec->layers) = (struct oci_layer){ blob, arena_string(&archive->arena, name) };
	return NULL;
}

static struct error *read_docker_image(struct oci_archive *archive, const json_t *entry,
				       struct oci_spec *spec)
{
	spec->name = arena_string(&archive->arena, json_string_value(json_array_get(
							   json_object_get(entry, "RepoTags"), 0)));
	json_each(layer, json_object_get(entry, "Layers"))
		TRY(add_layer(archive, find_blob(archive, json_string_value(layer)),
			      json_string_value(layer), NULL, spec));
	return read_config(archive, find_blob(archive, json_text(entry, "Config")), spec);
}

static struct error *read_oci_image(struct oci_archive *archive, const json_t *manifest,
				    struct oci_spec *spec)
{
	if (!json_is_array(json_object_get(manifest, "layers")))
		return error_new(ERROR_DAMAGED, "a manifest lists no layers");
	json_each(layer, json_object_get(manifest, "layers"))
		TRY(add_layer(archive, find_by_digest(archive, json_text(layer, "digest")),
			      json_text(layer, "digest"), layer, spec));
	return read_config(
		archive,
		find_by_digest(archive, json_text(json_object_get(manifest, "config"), "digest")),
		spec);
}

static const char *name_in(struct oci_archive *archive, const json_t *descriptor,
			   const char *inherited)
{
	const json_t *annotations = json_object_get(descriptor, "annotations");
	const char *name = json_text(annotations, "io.containerd.image.name");

	if (!name)
		name = json_text(annotations, "org.opencontainers.image.ref.name");
	return inherited ? inherited : arena_string(&archive->arena, name);
}

/* A signature or a bill of materials that refers to an image. */
static bool is_artifact(const json_t *manifest)
{
	const char *type = json_text(json_object_get(manifest, "config"), "mediaType");

	return json_text(manifest, "artifactType") ||
	       (type && !strstr(type, "image.config") && !strstr(type, "container.image"));
}

/* An entry of an index is a manifest, or another index. */
static void read_index(struct reading *reading, const json_t *index, const char *name,
		       int depth) // NOLINT(misc-no-recursion)
{
	struct oci_archive *archive = reading->archive;

	json_each(descriptor, json_object_get(index, "manifests")) {
		const struct blob *blob = find_by_digest(archive, json_text(descriptor, "digest"));
		struct candidate candidate = {
			{ name_in(archive, descriptor, name),
			  platform_of(archive, json_object_get(descriptor, "platform")) }
		};
		AUTO(json_decref) json_t *manifest = NULL;

		/* That platform marks an attestation. */
		if (same_text(candidate.spec.platform, "unknown/unknown") ||
		    reading->descriptors_read > MAX_DESCRIPTORS)
			continue;
		candidate.is_absent = !blob && candidate.spec.platform;
		if (depth == MAX_INDEX_DEPTH || ++reading->descriptors_read > MAX_DESCRIPTORS)
			candidate.problem = error_new(
				ERROR_LIMIT,
				"its indexes are nested more than %d deep, or list more than %d manifests",
				MAX_INDEX_DEPTH, MAX_DESCRIPTORS);
		else
			candidate.problem = read_json(blob, "manifest", &manifest);
		if (json_object_get(manifest, "manifests")) {
			read_index(reading, manifest, candidate.spec.name, depth + 1);
			continue;
		}
		if (is_artifact(manifest))
			continue;
		if (!candidate.problem)
			candidate.problem = read_oci_image(archive, manifest, &candidate.spec);
		*vec_push(&reading->candidates) = candidate;
	}
}

/* Docker 25 writes both forms, and its index.json can be incomplete, so its own comes first. */
static struct error *find_candidates(struct reading *reading)
{
	struct oci_archive *archive = reading->archive;
	const struct blob *docker = find_blob(archive, "manifest.json");
	AUTO(json_decref) json_t *root = NULL;
	AUTO(error_free) struct error *damage =
		docker ? read_json(docker, "manifest", &root) : NULL;

	archive->is_image = json_object_get(json_array_get(root, 0), "Layers");
	json_each(entry, archive->is_image ? root : NULL) {
		struct candidate *candidate = vec_push(&reading->candidates);

		candidate->problem = read_docker_image(archive, entry, &candidate->spec);
	}
	if (json_object_get(root, "layers") &&
	    json_text(json_object_get(root, "config"), "digest")) {
		struct candidate *candidate = vec_push(&reading->candidates);

		archive->is_image = true;
		candidate->problem = read_oci_image(archive, root, &candidate->spec);
	}
	if (archive->is_image)
		return NULL;
	vec_each(blob, &archive->blobs)
		archive->is_image |= (*blob)->is_layer && oci_names_layer((*blob)->name) &&
				     (docker || starts_with((*blob)->name, "blobs/") ||
				      ends_with((*blob)->name, ".tar"));
	archive->is_image |= find_blob(archive, "oci-layout") != NULL;
	if (!archive->is_image)
		return NULL;
	TRY(TAKE(damage));
	json_decref(TAKE(root));
	TRY(read_json(find_blob(archive, "index.json"), "manifest.json or index.json", &root));
	read_index(reading, root, NULL, 0);
	return reading->candidates.count ? NULL :
					   error_new(ERROR_DAMAGED, "its index lists no image");
}

/* "arm64", "aarch64", "linux/arm64" and "linux/arm64/v8" are one. */
static struct label plain_platform(const char *text)
{
	const char *processor = strchr(text, '/') ? strchr(text, '/') + 1 : text;
	int system_size = (int)(processor - text);

	if (skip_prefix(&(const char *){ processor }, "x86"))
		processor = "amd64";
	if (skip_prefix(&(const char *){ processor }, "aarch64"))
		processor = "arm64";
	return label_printf("%.*s%.*s", system_size ? system_size : (int)strlen("linux/"),
			    system_size ? text : "linux/", (int)strcspn(processor, "/"), processor);
}

static bool is_for(const struct candidate *candidate, const char *platform)
{
	return !candidate->spec.platform ||
	       !strcasecmp(candidate->spec.platform, plain_platform(platform).text);
}

/* With no --platform, of one image's platforms the usual one is taken, or else the first that was
 * saved. */
static bool is_chosen(const struct reading *reading, const struct candidate *candidate,
		      const char *platform)
{
	if (platform)
		return is_for(candidate, platform);
	vec_each(other, &reading->candidates) {
		if (other->is_absent || !same_text(other->spec.name, candidate->spec.name) ||
		    same_text(other->spec.platform, candidate->spec.platform))
			continue;
		if (candidate->is_absent ||
		    (!is_for(candidate, reading->usual_platform) &&
		     (is_for(other, reading->usual_platform) || other < candidate)))
			return false;
	}
	return true;
}

static void choose(struct reading *reading, const char *platform)
{
	struct oci_archive *archive = reading->archive;
	SCOPED(text_deinit) struct text others = { 0 };

	vec_each(candidate, &reading->candidates) {
		if (!is_chosen(reading, candidate, platform)) {
			text_join(&others, ", ", "%s", candidate->spec.platform);
		} else if (candidate->problem) {
			*vec_push(&archive->problems) = TAKE(candidate->problem);
		} else {
			*vec_push(&archive->images) = candidate->spec;
			candidate->spec =
				(struct oci_spec){ candidate->spec.name, candidate->spec.platform };
		}
	}
	vec_each(image, &archive->images)
		image->has_other_platforms = others.size && !platform;
	if (!archive->images.count && !archive->problems.count)
		*vec_push(&archive->problems) =
			error_new(ERROR_UNSUPPORTED, "it has no image for %s, only for %.200s",
				  platform, text_string(&others));
}

void manifests_read(struct oci_archive *archive, const char *platform, bool prefers_arm)
{
	struct reading reading = { archive,
				   .usual_platform = prefers_arm ? "linux/arm64" : "linux/amd64" };
	struct error *error = find_candidates(&reading);

	if (!error && reading.candidates.count > MAX_OCI_IMAGES)
		error = error_new(ERROR_LIMIT, "it holds more than %d images", MAX_OCI_IMAGES);
	if (error)
		*vec_push(&archive->problems) = error;
	else if (archive->is_image)
		choose(&reading, platform);
	vec_each(candidate, &reading.candidates) {
		vec_deinit(&candidate->spec.variables);
		vec_deinit(&candidate->spec.layers);
		error_free(candidate->problem);
	}
	vec_deinit(&reading.candidates);
}
