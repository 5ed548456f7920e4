#include "input/item.h"

void item_fetch(struct item *item)
{
	if (!item->zip)
		return;
	item->error = zip_spool_member(item->zip, item->zip_index, &item->source);
	zip_release(TAKE(item->zip));
}

void item_deinit(struct item *item)
{
	free(item->path);
	source_free(item->source);
	zip_release(item->zip);
	error_free(item->error);
	package_free(item->package);
	*item = (struct item){ 0 };
}
