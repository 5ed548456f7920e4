#include "command/helper.h"

#include <sys/socket.h>

#define REQUEST_VERSION 1

json_t *helper_request(const char *task)
{
	return json_pack("{s:i, s:s}", "request", REQUEST_VERSION, "task", task);
}

struct error *helper_ask(struct job *job, json_t *request, json_t **ret)
{
	SCOPED(text_deinit) struct text text = { 0 };
	char bytes[16 * KIB];
	ssize_t size = 0;

	store_dump(request, JSON_COMPACT, &text);
	text_add(&text, "\n", 1);
	for (size_t sent = 0; sent < text.size && size >= 0; sent += (size_t)size)
		size = send(job->helper, text.data + sent, text.size - sent, MSG_NOSIGNAL);
	for (text.size = 0; size > 0 && !(text.size && text.data[text.size - 1] == '\n');)
		if ((size = recv(job->helper, bytes, sizeof(bytes), 0)) > 0)
			text_add(&text, bytes, (size_t)size);
	if (size <= 0)
		return error_new(ERROR_UNREADABLE, "the Python package has stopped answering");
	TRY(json_read(reader_of(text.data, text.size), 0, NULL, ret));
	json_each(warning, json_object_get(*ret, "warnings"))
		job_warn(job, "%s", json_string_value(warning));
	return json_text(*ret, "error") ?
		       error_new(ERROR_UNREADABLE, "%s", json_text(*ret, "error")) :
		       NULL;
}
