#include "input/lines.h"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

#include "input/stream.h"

struct error *text_decode(struct text *text)
{
	struct reader bytes = reader_of(text_string(text), text->size);
	SCOPED(text_deinit) struct text raw = { 0 };

	if (!reader_has_literal(bytes, 0, "\xff\xfe") &&
	    !reader_has_literal(bytes, 0, "\xfe\xff")) {
		bytes = reader_without_mark(bytes);
		if (text->size)
			memmove(text->data, bytes.data, (text->size = bytes.size) + 1);
		return NULL;
	}
	raw = *text;
	*text = (struct text){ memory_zeroed(2 * raw.size + 1, 1), 0, 2 * raw.size + 1 };

	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	char *from = raw.data, *to = text->data;
	size_t left = raw.size, room = text->capacity - 1;

	if (converter == (iconv_t)-1) // NOLINT(performance-no-int-to-ptr)
		return error_from_errno("decode it as UTF-16");
	iconv(converter, &from, &left, &to, &room);
	iconv_close(converter);
	text->size = (size_t)(to - text->data);
	return left ? error_new(ERROR_DAMAGED,
				"byte %zu is not UTF-16, as its start says that it is",
				raw.size - left) :
		      NULL;
}

struct error *text_read_file(const char *path, size_t limit, struct text *ret)
{
	AUTO(stream_free) struct stream *stream = NULL;
	int fd = same_text(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
					open(path, O_RDONLY | O_CLOEXEC);
	struct reader piece;

	if (fd < 0)
		return error_from_errno("open it");
	stream = stream_new_pipe(fd);
	TRY(stream_start(stream, UINT64_MAX));
	do {
		TRY(stream_next(stream, &piece));
		text_add(ret, piece.data, piece.size);
		if (ret->size > limit)
			return error_new(ERROR_LIMIT, "it is larger than the limit of %zu MiB",
					 limit / MIB);
	} while (piece.size);
	return text_decode(ret);
}

char *text_next_line(char **rest)
{
	char *line = *rest;

	if (!line || !*line)
		return NULL;

	char *end = line + strcspn(line, "\r\n");
	*rest = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
	*end = '\0';
	return line;
}
