#include "input/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"

#define SPOOL_IN_MEMORY (8 * MIB)
/* For all threads and scans together; beyond it even small streams go to files. */
#define MEMORY_FOR_SPOOLS (96 * MIB)
/* Long enough to be worth a thread's start, and short enough to stay in the processor's cache. */
#define ROUND_SIZE MIB

static atomic_size_t spooled_in_memory;

/* Not /tmp, which is often memory. */
static const char *spool_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/var/tmp";
}

static struct error *open_unnamed(int *ret)
{
	*ret = open(spool_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	/* NFS and Lustre have no O_TMPFILE. */
	if (*ret < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
		AUTO(free) char *path = memory_printf("%s/fatscan-XXXXXX", spool_folder());

		*ret = mkostemp(path, O_CLOEXEC);
		if (*ret >= 0)
			unlink(path);
	}
	return *ret < 0 ? error_from_errno("create it") : NULL;
}

static struct error *at_spool(struct error *error)
{
	return error_at(error, "it needs a temporary file in %s (TMPDIR chooses the folder)",
			spool_folder());
}

/* One round's two jobs, which share nothing: unpacking the next bytes, and writing the last. */
struct relay {
	struct stream *stream;
	int fd;
	struct text next, last;
	struct error *read_error, *write_error;
};

static struct error *gather(struct stream *stream, struct text *ret)
{
	struct reader piece;

	ret->size = 0;
	do {
		TRY(stream_next(stream, &piece));
		text_add(ret, piece.data, piece.size);
	} while (piece.size && ret->size < ROUND_SIZE);
	return NULL;
}

static void relay_some(struct loop *loop, void *context)
{
	struct relay *relay = context;

	for (size_t job; loop_next(loop, &job);) {
		if (job == 0)
			relay->read_error = gather(relay->stream, &relay->next);
		else
			relay->write_error = at_spool(
				write_fully(relay->fd, relay->last.data, relay->last.size));
	}
}

/* Moves @source from memory to a file, and adds @piece and the rest of the stream. */
static struct error *spool_to_file(struct stream *stream, struct workers *workers,
				   struct source *source, struct reader piece)
{
	TRY(at_spool(open_unnamed(&source->fd)));
	TRY(at_spool(write_fully(source->fd, source->owned, source->size)));
	free(TAKE(source->owned));
	spooled_in_memory -= source->charge;
	source->charged = NULL;

	struct relay relay = { .stream = stream, .fd = source->fd };
	text_add(&relay.next, piece.data, piece.size);
	while (relay.next.size && !relay.read_error && !relay.write_error) {
		struct text spare = relay.last;

		relay.last = relay.next;
		relay.next = spare;
		source->size += relay.last.size;
		workers_run(workers, 2, relay_some, &relay);
	}
	text_deinit(&relay.next);
	text_deinit(&relay.last);
	if (!relay.read_error)
		return relay.write_error;
	error_free(relay.write_error);
	return relay.read_error;
}

struct error *spool(struct stream *stream, struct workers *workers, struct source **ret)
{
	AUTO(source_free) struct source *source = source_new_memory(NULL, 0);
	size_t capacity = 0;

	source->charged = &spooled_in_memory;
	source->charge = MIN(stream->limit, SPOOL_IN_MEMORY);

	size_t charged = atomic_fetch_add(&spooled_in_memory, source->charge) + source->charge;
	size_t room = charged > MEMORY_FOR_SPOOLS ? 0 : SPOOL_IN_MEMORY;
	for (struct reader piece;;) {
		TRY(stream_next(stream, &piece));
		if (!piece.size)
			break;
		if (source->size + piece.size > room) {
			TRY(spool_to_file(stream, workers, source, piece));
			break;
		}

		uint8_t *buffer = source->owned;
		TRY(buffer_reserve(
			&buffer, &capacity,
			MAX(source->size + piece.size, MIN(stream->limit, SPOOL_IN_MEMORY))));
		memcpy(buffer + source->size, piece.data, piece.size);
		source->data = source->owned = buffer;
		source->size += piece.size;
	}
	*ret = TAKE(source);
	return NULL;
}
