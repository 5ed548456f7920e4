/* Apptainer's SIF: a table of objects, one of which is the root file system. Observed in
 * Apptainer 1.4. */
#include <inttypes.h>

#include "base/json.h"
#include "input/format.h"

#define HEADER_SIZE 128
#define DESCRIPTOR_SIZE 585
#define MAX_DESCRIPTORS 4096
#define MAX_CONFIG_SIZE (4 * MIB)

enum { OBJECT_PARTITION = 0x4004, OBJECT_JSON = 0x4006 };
enum { ROLE_PRIMARY = 2, ROLE_OVERLAY = 4 };
enum { SYSTEM_SQUASHFS = 1, SYSTEM_EXT3 = 2, SYSTEM_ENCRYPTED = 5, SYSTEM_GOCRYPTFS = 6 };

struct objects {
	uint64_t root_at, root_size;
	bool has_overlay;
};

static struct error *read_variables(struct archive_in *archive, uint64_t offset, uint64_t size)
{
	SCOPED(window_deinit) struct window window = { .source = archive->bytes.source };
	AUTO(json_decref) json_t *config = NULL;
	struct reader bytes;

	TRY(window_view(&window, offset, MIN(size, MAX_CONFIG_SIZE), &bytes));
	TRY(error_at(json_read_metadata(bytes, &config), "oci-config.json"));
	json_each(variable, json_object_get(config, "Env"))
		if (json_is_string(variable))
			*vec_push(&archive->variables) =
				arena_string(&archive->arena, json_string_value(variable));
	return NULL;
}

static struct error *check_file_system(unsigned system)
{
	if (system == SYSTEM_SQUASHFS)
		return NULL;
	if (system == SYSTEM_ENCRYPTED || system == SYSTEM_GOCRYPTFS)
		return error_new(ERROR_UNSUPPORTED, "the SIF's file system is encrypted");
	return error_new(ERROR_UNSUPPORTED,
			 "the SIF's file system is %s, and fatscan reads only SquashFS",
			 system == SYSTEM_EXT3 ? "ext3" : "of an unknown kind");
}

static struct error *read_descriptor(struct archive_in *archive, struct reader fields,
				     struct objects *objects)
{
	uint64_t offset = reader_u64(fields, 17), size = reader_u64(fields, 25);
	unsigned type = reader_u32(fields, 0), role = reader_u32(fields, 205);

	if (!reader_u8(fields, 4))
		return NULL;
	if (!range_fits(offset, size, archive->bytes.source->size))
		return error_new(ERROR_TRUNCATED,
				 "cut short: an object of the SIF needs %" PRIu64
				 " bytes at offset 0x%" PRIx64,
				 size, offset);
	if (type == OBJECT_JSON &&
	    reader_equals(reader_string(reader_slice(fields, 73, 128), 0), "oci-config.json"))
		return read_variables(archive, offset, size);
	objects->has_overlay |= type == OBJECT_PARTITION && role == ROLE_OVERLAY;
	if (type != OBJECT_PARTITION || role != ROLE_PRIMARY)
		return NULL;
	objects->root_at = offset;
	objects->root_size = size;
	return check_file_system(reader_u32(fields, 201));
}

static struct error *read_objects(struct archive_in *archive, struct objects *ret)
{
	SCOPED(window_deinit) struct window window = { .source = archive->bytes.source };
	struct reader bytes;

	TRY(error_at(window_view(&window, 0, HEADER_SIZE, &bytes), "SIF header"));

	uint64_t count = reader_u64(bytes, 88), table_at = reader_u64(bytes, 96);
	if (count > MAX_DESCRIPTORS)
		return error_new(ERROR_DAMAGED, "the SIF claims %" PRIu64 " objects", count);
	TRY(error_at(window_view(&window, table_at, count * DESCRIPTOR_SIZE, &bytes),
		     "SIF descriptors"));
	for (uint64_t i = 0; i < count; i++)
		TRY(read_descriptor(
			archive, reader_slice(bytes, i * DESCRIPTOR_SIZE, DESCRIPTOR_SIZE), ret));
	return ret->root_size ? NULL :
				error_new(ERROR_UNSUPPORTED, "the SIF has no root file system");
}

static struct error *open_sif(struct archive_in *archive)
{
	struct objects objects = { 0 };

	TRY(read_objects(archive, &objects));

	AUTO(source_free) struct source *whole = archive->bytes.source;
	archive->bytes.source = source_new_range(whole, objects.root_at, objects.root_size);
	archive->format = &format_squashfs;
	TRY(archive_in_open(archive));
	if (objects.has_overlay)
		return error_new(ERROR_UNSUPPORTED,
				 "the SIF has an overlay, whose changes to its files are not read");
	return NULL;
}

static const struct magic magics[] = { MAGIC(32, "SIF_MAGIC"), { 0 } };

const struct format format_sif = {
	.magics = magics, .needs_source = true, .role = IS_ROOT, .open = open_sif
};
