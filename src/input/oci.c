#include "input/oci.h"

#include <fnmatch.h>

#include "base/path.h"
#include "input/manifest.h"

/* For all the JSON of one archive, which may well be no image. */
#define MAX_JSON_SIZE (32 * MIB)
#define MAX_TEXT_SIZE (64 * KIB)
#define DIGEST_DIGITS 64

struct oci_archive *oci_archive_new(const char *path, char separator, uint64_t first_serial)
{
	struct oci_archive *archive = memory_zeroed(1, sizeof(*archive));

	archive->path = arena_string(&archive->arena, path);
	archive->separator = separator;
	archive->items.first = first_serial;
	return archive;
}

void oci_archive_free(struct oci_archive *archive)
{
	if (!archive)
		return;
	vec_each(blob, &archive->blobs) {
		vec_deinit(&(*blob)->entries);
		error_free((*blob)->damage);
	}
	vec_each(image, &archive->images) {
		vec_deinit(&image->variables);
		vec_deinit(&image->layers);
	}
	vec_each(problem, &archive->problems)
		error_free(*problem);
	vec_deinit(&archive->blobs);
	vec_deinit(&archive->images);
	vec_deinit(&archive->problems);
	index_deinit(&archive->names);
	arena_deinit(&archive->arena);
	free(archive);
}

struct blob *oci_add_blob(struct oci_archive *archive, const char *name)
{
	struct blob **slot = index_text_item(&archive->names, &archive->blobs, name);

	/* Of two members with one name the later stands, as when an archive is unpacked. */
	if (*slot) {
		vec_deinit(&(*slot)->entries);
		error_free((*slot)->damage);
	}
	*slot = arena_zeroed(&archive->arena, 1, sizeof(**slot));
	(*slot)->name = arena_string(&archive->arena, name);
	return *slot;
}

bool oci_names_layer(const char *name)
{
	skip_prefix(&name, "blobs/sha256/");
	skip_prefix(&name, "blobs/sha512/");
	skip_prefix(&name, "sha256:");
	return strspn(name, "0123456789abcdef") >= DIGEST_DIGITS;
}

bool oci_wants_json(const struct oci_archive *archive, const char *name, struct reader head,
		    uint64_t size)
{
	size_t at = 0;

	if (same_text(name, "manifest.json") || same_text(name, "index.json") ||
	    same_text(name, "oci-layout"))
		return size <= MAX_MANIFEST_SIZE;
	while (is_space(reader_u8(head, at)))
		at++;
	return reader_u8(head, at) == '{' && (oci_names_layer(name) || !strchr(name, '/')) &&
	       size <= MAX_MANIFEST_SIZE && archive->json_size + size <= MAX_JSON_SIZE;
}

void oci_keep_json(struct oci_archive *archive, struct blob *blob, struct reader json)
{
	struct sha256_ctx digest;

	blob->json = reader_of(reader_copy(json, &archive->arena), json.size);
	archive->json_size += json.size;
	sha256_init(&digest);
	sha256_update(&digest, json.size, json.data);
	blob_set_digest(blob, &digest);
}

bool oci_wants_text(const char *name, uint64_t size)
{
	name += strspn(name, "/");
	return size <= MAX_TEXT_SIZE &&
	       (starts_with(name, "etc/ld.so.conf") || same_text(name, "etc/environment") ||
		same_text(name, APPTAINER_VARIABLES));
}

void blob_set_digest(struct blob *blob, struct sha256_ctx *digest)
{
	uint8_t bytes[SHA256_DIGEST_SIZE];
	char *at = stpcpy(blob->digest, "sha256:");

	sha256_digest(digest, sizeof(bytes), bytes);
	for (size_t i = 0; i < sizeof(bytes); i++)
		at = stpcpy(at, label_printf("%02x", bytes[i]).text);
}

void oci_finish(struct oci_archive *archive, const char *platform, bool prefers_arm)
{
	if (!archive->is_root) {
		manifests_read(archive, platform, prefers_arm);
		return;
	}
	archive->is_image = true;
	vec_push(&archive->images.at->layers)->blob = archive->blobs.at[0];
}
