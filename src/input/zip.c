#include "input/zip.h"

#include <pthread.h>
#include <stdatomic.h>

#include "input/spool.h"

struct zip {
	atomic_uint holders;
	struct source *source;
	pthread_mutex_t lock;
	/* libarchive only goes forwards, so readers are kept for later members. */
	VEC(struct archive_reader *) idle;
};

struct zip *zip_new(struct source *source)
{
	struct zip *zip = memory_zeroed(1, sizeof(*zip));

	zip->holders = 1;
	zip->source = source;
	pthread_mutex_init(&zip->lock, NULL);
	return zip;
}

struct zip *zip_hold(struct zip *zip)
{
	zip->holders++;
	return zip;
}

void zip_release(struct zip *zip)
{
	if (!zip || --zip->holders)
		return;
	vec_each(reader, &zip->idle)
		archive_reader_free(*reader);
	vec_deinit(&zip->idle);
	pthread_mutex_destroy(&zip->lock);
	source_free(zip->source);
	free(zip);
}

const struct source *zip_source(const struct zip *zip)
{
	return zip->source;
}

static struct archive_reader *take_idle(struct zip *zip, size_t count)
{
	struct archive_reader *found = NULL;

	pthread_mutex_lock(&zip->lock);
	for (size_t i = zip->idle.count; i-- && !found;) {
		if (zip->idle.at[i]->members_read <= count) {
			found = zip->idle.at[i];
			zip->idle.at[i] = zip->idle.at[--zip->idle.count];
		}
	}
	pthread_mutex_unlock(&zip->lock);
	return found;
}

struct error *zip_reader_after(struct zip *zip, size_t count, struct archive_reader **ret)
{
	AUTO(archive_reader_free) struct archive_reader *reader = take_idle(zip, count);
	struct member member;

	if (!reader)
		TRY(archive_reader_open(FORM_ZIP, zip->source, NULL, &reader));
	while (reader->members_read < count) {
		TRY(archive_reader_next(reader, &member));
		if (!member.name)
			return error_new(ERROR_DAMAGED,
					 "the zip file changed while it was being read");
	}
	*ret = TAKE(reader);
	return NULL;
}

struct error *zip_spool_member(struct zip *zip, size_t index, struct source **ret)
{
	AUTO(archive_reader_free) struct archive_reader *reader = NULL;
	AUTO(stream_free) struct stream *stream = NULL;
	struct member member;

	TRY(zip_reader_after(zip, index, &reader));
	TRY(archive_reader_next(reader, &member));
	// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is set when there is no error
	TRY(stream_open_member(reader->archive, member.size, &stream));
	TRY(spool(stream, NULL, ret));
	pthread_mutex_lock(&zip->lock);
	*vec_push(&zip->idle) = TAKE(reader);
	pthread_mutex_unlock(&zip->lock);
	return NULL;
}
