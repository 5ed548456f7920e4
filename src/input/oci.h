/*
 * Container images: the output of docker save, and the OCI layout. The manifest usually comes last,
 * so each archive within is scanned as it comes and listed as a possible layer; scan/merge.c then
 * keeps what the merged file system shows. A root file system is an image of one layer.
 */
#pragma once

#include "base/index.h"
#include "input/format.h"

/* A definition file's %environment. */
#define APPTAINER_VARIABLES ".singularity.d/env/90-environment.sh"
#define MAX_LAYERS 256
#define MAX_OCI_IMAGES 64
#define MAX_MANIFEST_SIZE (4 * MIB)

/* Items are numbered as they are handed out, and these lie in [first, end). */
struct serials {
	uint64_t first, end;
};

struct layer_entry {
	const char *name;
	const char *link; /* or, of a file that configures the loader, its text */
	enum member_kind kind;
	struct serials items; /* that came from it */
};

/* A member of the image's archive. */
struct blob {
	const char *name;
	const char *link; /* the blob that it is another name for */
	uint64_t size;
	bool size_known;
	struct reader json; /* if it is small, and starts as JSON does */
	char digest[72]; /* "sha256:HEX", if it was worked out */
	bool is_layer; /* an archive, whose entries follow */
	struct error *damage; /* why it could not be read to its end */
	VEC(struct layer_entry) entries;
	size_t path_size; /* of what its items' paths start with, the separator included */
	struct serials items;
};

struct oci_layer {
	const struct blob *blob;
	const char *name, *created_by;
};

struct oci_spec {
	const char *name, *platform;
	bool has_other_platforms; /* and the user named none */
	name_list variables;
	VEC(struct oci_layer) layers; /* the lowest first */
};

struct oci_archive {
	char *path;
	char separator;
	bool is_root; /* its one blob is itself */
	bool has_layers; /* or what may be */
	struct index names;
	VEC(struct blob *) blobs;
	uint64_t json_size;
	struct serials items;
	/* From oci_finish(). */
	bool is_image; /* otherwise it was an ordinary archive, whose items stand as they are */
	VEC(struct oci_spec) images;
	VEC(struct error *) problems;
	struct arena arena;
};

struct oci_archive *oci_archive_new(const char *path, char separator, uint64_t first_serial);
void oci_archive_free(struct oci_archive *archive);
struct blob *oci_add_blob(struct oci_archive *archive, const char *name);
/* Whether docker or an OCI tool would have named a layer so. */
bool oci_names_layer(const char *name);
/* Whether a member with this name and head may be a manifest or a configuration, and is worth
 * keeping. */
bool oci_wants_json(const struct oci_archive *archive, const char *name, struct reader head,
		    uint64_t size);
void oci_keep_json(struct oci_archive *archive, struct blob *blob, struct reader json);
/* Whether a layer's file is one that tells the loader where to look, or sets variables. */
bool oci_wants_text(const char *name, uint64_t size);
void blob_set_digest(struct blob *blob, struct sha256_ctx *digest);
/* Reads the manifests. @platform is "linux/arm64" or "arm64", or NULL. */
void oci_finish(struct oci_archive *archive, const char *platform, bool prefers_arm);
