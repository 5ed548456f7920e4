#include "input/lines.h"

#include <fcntl.h>
#include <unistd.h>

#include "input/stream.h"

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
	if (reader_has_literal(stream->head, 0, "\xff\xfe") ||
	    reader_has_literal(stream->head, 0, "\xfe\xff"))
		return error_new(ERROR_UNSUPPORTED, "it is UTF-16 text; save it as UTF-8");
	if (reader_has_literal(stream->head, 0, "\xef\xbb\xbf"))
		stream->head = reader_from(stream->head, 3);
	do {
		TRY(stream_next(stream, &piece));
		text_add(ret, piece.data, piece.size);
		if (ret->size > limit)
			return error_new(ERROR_LIMIT, "it is larger than the limit of %zu MiB",
					 limit / MIB);
	} while (piece.size);
	return NULL;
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
