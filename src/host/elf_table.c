#include "host/elf_table.h"

#define RECORDS_PER_READ 2048

struct elf_table elf_table_of(Elf *elf, const struct source *source, Elf_Type type, uint64_t offset,
			      uint64_t size)
{
	return (struct elf_table){
		.elf = elf,
		.source = source,
		.type = type,
		.record_size = gelf_fsize(elf, type, 1, EV_CURRENT),
		.offset = offset,
		.end = offset + MIN(size, UINT64_MAX - offset),
	};
}

static struct error *refill(struct elf_table *table)
{
	size_t count = MIN((table->end - table->offset) / table->record_size, RECORDS_PER_READ);

	table->next = table->count = 0;
	if (!count)
		return NULL;
	if (!table->records)
		table->records = memory_zeroed(count, table->record_size);

	Elf_Data data = { .d_buf = table->records,
			  .d_type = table->type,
			  .d_version = EV_CURRENT,
			  .d_size = count * table->record_size };
	TRY(source_read(table->source, table->offset, data.d_size, table->records));
	if (!gelf_xlatetom(table->elf, &data, &data,
			   (unsigned)elf_getident(table->elf, NULL)[EI_DATA]))
		return elf_failure("table");
	table->offset += data.d_size;
	table->count = count;
	return NULL;
}

const void *elf_table_next(struct elf_table *table)
{
	if (table->next == table->count && !table->error)
		table->error = refill(table);
	return table->next < table->count ? table->records + table->next++ * table->record_size :
					    NULL;
}

void elf_table_deinit(struct elf_table *table)
{
	free(table->records);
	error_free(table->error);
}

struct reader elf_table_string(struct window *window, uint64_t offset, uint64_t index,
			       size_t longest)
{
	struct reader bytes, text = reader_of("", 0);

	for (size_t size = 256; size <= longest && index <= UINT64_MAX - offset; size *= 16) {
		if (!succeeded(window_peek(window, offset + index, size, &bytes)))
			return reader_of("", 0);
		text = reader_string(bytes, 0);
		if (text.size < size)
			break;
	}
	return text;
}
