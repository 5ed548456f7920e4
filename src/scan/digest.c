#include "scan/digest.h"

#include <nettle/base64.h>
#include <nettle/sha2.h>

#define STEP MIB

struct label file_digest(const struct file *file)
{
	AUTO(source_free) struct source *source = NULL;
	char text[BASE64_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + BASE64_ENCODE_FINAL_LENGTH + 1] = "";
	uint8_t digest[SHA256_DIGEST_SIZE];
	struct base64_encode_ctx encoder;
	struct sha256_ctx hash;
	struct reader bytes;

	if (file->is_from_report || file->place.archive_size ||
	    !succeeded(source_open(file->path, &source)))
		return (struct label){ 0 };

	SCOPED(window_deinit) struct window window = { .source = source };
	sha256_init(&hash);
	for (uint64_t offset = 0; offset < source->size; offset += STEP) {
		if (!succeeded(window_peek(&window, offset, STEP, &bytes)))
			return (struct label){ 0 };
		sha256_update(&hash, bytes.size, bytes.data);
	}
	sha256_digest(&hash, sizeof(digest), digest);
	base64url_encode_init(&encoder);
	base64_encode_final(&encoder,
			    text + base64_encode_update(&encoder, text, sizeof(digest), digest));
	return label_printf("sha256=%.*s", (int)strcspn(text, "="), text);
}
