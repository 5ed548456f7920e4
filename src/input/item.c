#include "input/item.h"

#include <inttypes.h>

bool item_is_empty(const struct item *item)
{
	return !item->bytes.source && !item->bytes.stream && !item->same_as && !item->error &&
	       !item->package && !item->image;
}

void item_deinit(struct item *item)
{
	free(item->path);
	free(item->link_target);
	free(item->same_as);
	bytes_deinit(&item->bytes);
	error_free(item->error);
	package_free(item->package);
	oci_archive_free(item->image);
	*item = (struct item){ 0 };
}

struct error *check_kept_size(struct outermost archive, uint64_t size)
{
	if (!archive.size || size <= memory_allowance(archive.size))
		return NULL;
	return error_new(ERROR_LIMIT,
			 "what the archive holds takes more than %" PRIu64
			 " MiB to describe, the limit for one of its size",
			 memory_allowance(archive.size) / MIB);
}
