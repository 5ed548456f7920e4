#include "fatbin/anchor.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

void anchors_add(struct anchors *anchors, unsigned number, const char *pattern)
{
	for (size_t i = 0; i < ANCHOR_SIZE; i++) {
		anchors->low[i][(uint8_t)pattern[i] & 15] |= (uint8_t)(1U << number);
		anchors->high[i][(uint8_t)pattern[i] >> 4] |= (uint8_t)(1U << number);
	}
}

void anchors_add_words(struct anchors *anchors, const struct anchored_word *words, size_t count)
{
	for (unsigned i = 0; i < count; i++)
		anchors_add(anchors, i, words[i].text + words[i].anchor_at);
}

bool anchored_word_is_at(const struct anchored_word *words, size_t count, struct reader bytes,
			 size_t at)
{
	for (size_t i = 0; i < count; i++)
		if (at >= words[i].anchor_at && reader_has(bytes, at - words[i].anchor_at,
							   words[i].text, strlen(words[i].text)))
			return true;
	return false;
}

unsigned anchors_at(const struct anchors *anchors, struct reader bytes, size_t at)
{
	unsigned bits = range_fits(at, ANCHOR_SIZE, bytes.size) ? 0xff : 0;

	for (size_t i = 0; i < ANCHOR_SIZE && bits; i++)
		bits &= anchors->low[i][bytes.data[at + i] & 15] &
			anchors->high[i][bytes.data[at + i] >> 4];
	return bits;
}

/* Each skip_*() steps over whole vectors that hold no match, and leaves the rest to anchors_at().
 */

#if defined(__x86_64__)

__attribute__((target("avx2"))) static size_t skip_avx2(const struct anchors *anchors,
							struct reader bytes, size_t at)
{
	const __m256i nibble = _mm256_set1_epi8(15);
	__m256i low[ANCHOR_SIZE], high[ANCHOR_SIZE];

	for (size_t i = 0; i < ANCHOR_SIZE; i++) {
		low[i] =
			_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)anchors->low[i]));
		high[i] = _mm256_broadcastsi128_si256(
			_mm_loadu_si128((const void *)anchors->high[i]));
	}
	for (; at + 32 + ANCHOR_SIZE <= bytes.size; at += 32) {
		__m256i bits = _mm256_set1_epi8(-1);

#pragma GCC unroll 3
		for (size_t i = 0; i < ANCHOR_SIZE; i++) {
			__m256i data = _mm256_loadu_si256((const void *)(bytes.data + at + i));

			bits &= _mm256_shuffle_epi8(low[i], data & nibble) &
				_mm256_shuffle_epi8(high[i], _mm256_srli_epi16(data, 4) & nibble);
		}

		uint32_t matches = ~(uint32_t)_mm256_movemask_epi8(
			_mm256_cmpeq_epi8(bits, _mm256_setzero_si256()));
		if (matches)
			return at + (size_t)__builtin_ctz(matches);
	}
	return at;
}

static size_t skip_vectors(const struct anchors *anchors, struct reader bytes, size_t at)
{
	return __builtin_cpu_supports("avx2") ? skip_avx2(anchors, bytes, at) : at;
}

#elif defined(__aarch64__)

/* Every aarch64 processor has NEON. */
static size_t skip_vectors(const struct anchors *anchors, struct reader bytes, size_t at)
{
	uint8x16_t low[ANCHOR_SIZE], high[ANCHOR_SIZE];

	for (size_t i = 0; i < ANCHOR_SIZE; i++) {
		low[i] = vld1q_u8(anchors->low[i]);
		high[i] = vld1q_u8(anchors->high[i]);
	}
	for (; at + 16 + ANCHOR_SIZE <= bytes.size; at += 16) {
		uint8x16_t bits = vdupq_n_u8(0xff);

#pragma GCC unroll 3
		for (size_t i = 0; i < ANCHOR_SIZE; i++) {
			uint8x16_t data = vld1q_u8(bytes.data + at + i);

			bits &= vqtbl1q_u8(low[i], data & vdupq_n_u8(15)) &
				vqtbl1q_u8(high[i], vshrq_n_u8(data, 4));
		}
		if (vmaxvq_u8(bits))
			break;
	}
	return at;
}

#else

static size_t skip_vectors(const struct anchors *anchors, struct reader bytes, size_t at)
{
	(void)anchors;
	(void)bytes;
	return at;
}

#endif

size_t anchors_find(const struct anchors *anchors, struct reader bytes, size_t at)
{
	if (at >= bytes.size)
		return NOT_FOUND;
	for (at = skip_vectors(anchors, bytes, at); at + ANCHOR_SIZE <= bytes.size; at++)
		if (anchors_at(anchors, bytes, at))
			return at;
	return NOT_FOUND;
}
