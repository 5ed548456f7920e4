#include "input/item.h"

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
