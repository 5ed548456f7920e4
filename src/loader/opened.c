#include "loader/opened.h"

void opened_resolve(const struct opener *opener, struct loaded_file *loaded)
{
	struct library_name own = file_library_name(loaded->file);
	const char *part = loaded->file->format == FORMAT_ELF ? library_opened_later(&own) : NULL;

	if (part)
		process_open_later(opener, loaded, &(name_list){ &part, 1 });
}
