/*
 * ar archives: static libraries as GNU, BSD and Microsoft's tools write them. libarchive refuses
 * Microsoft's table of long names, and GNU's when it holds paths; libelf cannot tell a cut archive
 * from a whole one.
 */
#include <inttypes.h>

#include "input/format.h"

#define MAGIC_SIZE 8
#define HEADER_SIZE 60
#define NAME_SIZE 16
#define SIZE_AT 48
#define LONGEST_NAME 4096

struct ar {
	struct window window;
	uint64_t at; /* of the next header */
	uint64_t long_names_at, long_names_size;
	uint64_t last_indexed; /* where the symbol index says that its last member is */
	uint64_t offset, size; /* of the member that came last */
	struct text name;
};

static struct error *open_ar(struct archive_in *archive)
{
	struct ar *ar = memory_zeroed(1, sizeof(*ar));

	*ar = (struct ar){ { .source = archive->bytes.source }, .at = MAGIC_SIZE };
	archive->state = ar;
	return NULL;
}

static void close_ar(struct archive_in *archive)
{
	struct ar *ar = TAKE(archive->state);

	window_deinit(&ar->window);
	text_deinit(&ar->name);
	free(ar);
}

static struct label field_of(struct reader header, size_t at, size_t size)
{
	struct label field = label_printf("%.*s", (int)size, header.data + at);

	trim(field.text);
	return field;
}

/* GNU ends a long name with "/\n", Microsoft with a NUL, and BSD pads it with NULs. */
static struct error *read_long_name(struct ar *ar, uint64_t offset, uint64_t size)
{
	struct reader name;

	TRY(window_view(&ar->window, offset, MIN(size, LONGEST_NAME), &name));
	name = reader_string(name, 0);
	text_add(&ar->name, name.data, MIN(reader_find_literal(name, 0, "\n"), name.size));
	return NULL;
}

static struct error *read_name(struct ar *ar, const char *field)
{
	const char *rest = field;
	unsigned number;

	ar->name.size = 0;
	if (skip_prefix(&rest, "#1/") && skip_number(&rest, &number) && number <= ar->size) {
		TRY(read_long_name(ar, ar->offset, number));
		ar->offset += number;
		ar->size -= number;
	} else if (rest == field && skip_prefix(&rest, "/") && skip_number(&rest, &number)) {
		if (number >= ar->long_names_size)
			return error_new(ERROR_DAMAGED,
					 "a member's name lies outside the table of names");
		TRY(read_long_name(ar, ar->long_names_at + number, ar->long_names_size - number));
	} else {
		text_add(&ar->name, field, strlen(field));
	}
	if (ar->name.size > 1 && ends_with(ar->name.data, "/"))
		ar->name.data[--ar->name.size] = '\0';
	return NULL;
}

/* The symbol index lists members by offset, and so shows an archive that was cut between two. */
static struct error *read_index(struct ar *ar)
{
	struct reader bytes;

	TRY(window_view(&ar->window, ar->offset, MIN(ar->size, 4), &bytes));

	uint64_t count = be32toh(reader_u32(bytes, 0));
	if (!count || 4 + 4 * count > ar->size)
		return NULL;
	TRY(window_view(&ar->window, ar->offset + 4 * count, 4, &bytes));
	ar->last_indexed = be32toh(reader_u32(bytes, 0));
	return NULL;
}

static struct error *read_header(struct ar *ar, struct label *ret_name)
{
	struct reader header;
	char *end;

	TRY(error_at(window_view(&ar->window, ar->at, HEADER_SIZE, &header), "a member's header"));

	struct label size = field_of(header, SIZE_AT, 10);
	*ret_name = field_of(header, 0, NAME_SIZE);
	ar->offset = ar->at + HEADER_SIZE;
	ar->size = strtoull(size.text, &end, 10);
	if (!reader_has_literal(header, HEADER_SIZE - 2, "`\n") || !is_digit(size.text[0]) || *end)
		return error_new(ERROR_DAMAGED, "expected a member's header at offset 0x%" PRIx64,
				 ar->at);
	if (!range_fits(ar->offset, ar->size, ar->window.source->size))
		return error_new(ERROR_TRUNCATED,
				 "cut short: the member at offset 0x%" PRIx64 " needs %" PRIu64
				 " bytes",
				 ar->at, ar->size);
	ar->at = ar->offset + ar->size + ar->size % 2;
	return NULL;
}

static struct error *next_member(struct archive_in *archive, struct member *ret)
{
	struct ar *ar = archive->state;
	uint64_t file_size = ar->window.source->size;

	while (ar->at < file_size) {
		bool is_first = ar->at == MAGIC_SIZE;
		struct label field = { 0 };

		TRY(read_header(ar, &field));
		if (is_first && same_text(field.text, "/"))
			TRY(read_index(ar));
		if (same_text(field.text, "//")) {
			ar->long_names_at = ar->offset;
			ar->long_names_size = ar->size;
		}
		/* The archive's own tables: "/", "//", "/SYM64/", "/<ECSYMBOLS>/". */
		if (field.text[0] == '/' && !is_digit(field.text[1]))
			continue;
		TRY(read_name(ar, field.text));
		*ret = (struct member){ text_string(&ar->name), .size_known = true,
					.size = ar->size };
		return NULL;
	}
	if (ar->last_indexed >= file_size)
		return error_new(ERROR_TRUNCATED,
				 "cut short: the index names a member at offset 0x%" PRIx64
				 ", but the file has %" PRIu64 " bytes",
				 ar->last_indexed, file_size);
	return NULL;
}

static struct error *read_member(struct archive_in *archive, struct bytes *ret)
{
	const struct ar *ar = archive->state;

	ret->source = source_new_range(archive->bytes.source, ar->offset, ar->size);
	return NULL;
}

/* A static library is one file to its users, so format_of() does not give this. */
const struct format format_ar = {
	.needs_source = true,
	.open = open_ar,
	.next = next_member,
	.read = read_member,
	.close = close_ar,
};
