#include "base/fingerprint.h"

#include <endian.h>

static const char id_prefix[4] = { 'w', 'i', 'c', 'k' };
static const uint64_t factors[2] = { UINT64_C(0x87c37b91114253d5), UINT64_C(0x4cf5ad432745937f) };

static ALWAYS_INLINE uint64_t rotate(uint64_t word, unsigned by)
{
	return word << by | word >> (64 - by);
}

static ALWAYS_INLINE uint64_t scramble(const uint64_t block[2], unsigned half)
{
	return rotate(le64toh(block[half]) * factors[half], 31 + 2 * half) * factors[!half];
}

void fingerprinter_add(struct fingerprinter *hash, const void *bytes, size_t size)
{
	uint64_t low = hash->state[0], high = hash->state[1], block[2], rest[2] = { 0 };
	const char *at = bytes;
	hash->length += size;
	for (; size >= sizeof(block); at += sizeof(block), size -= sizeof(block)) {
		memcpy(block, at, sizeof(block));
		low = (rotate(low ^ scramble(block, 0), 27) + high) * 5 + 0x52dce729;
		high = (rotate(high ^ scramble(block, 1), 31) + low) * 5 + 0x38495ab5;
	}
	if (size)
		memcpy(rest, at, size);
	hash->state[0] = low ^ scramble(rest, 0);
	hash->state[1] = high ^ scramble(rest, 1);
}

static uint64_t avalanche(uint64_t word)
{
	word = (word ^ word >> 33) * UINT64_C(0xff51afd7ed558ccd);
	word = (word ^ word >> 33) * UINT64_C(0xc4ceb9fe1a85ec53);
	return word ^ word >> 33;
}

struct fingerprint fingerprinter_finish(struct fingerprinter hash)
{
	uint64_t high = hash.state[1] ^ hash.length, low = (hash.state[0] ^ hash.length) + high;
	high = avalanche(high + low);
	low = avalanche(low) + high;
	uint64_t words[2] = { htole64(low), htole64(high + low) };
	struct fingerprint fingerprint;
	memcpy(fingerprint.bytes, words, sizeof(words));
	return fingerprint;
}

struct build_id fingerprint_as_id(const struct fingerprint *fingerprint)
{
	struct build_id id = { 0 };
	if (!fingerprint_is_known(fingerprint))
		return id;
	id.size = BUILD_ID_MAX;
	memcpy(id.bytes, id_prefix, sizeof(id_prefix));
	memcpy(id.bytes + sizeof(id_prefix), fingerprint->bytes, sizeof(fingerprint->bytes));
	return id;
}

struct fingerprint fingerprint_in_id(const struct build_id *id)
{
	struct fingerprint fingerprint = { { 0 } };
	if (!memcmp(id->bytes, id_prefix, sizeof(id_prefix)))
		memcpy(fingerprint.bytes, id->bytes + sizeof(id_prefix), sizeof(fingerprint.bytes));
	return fingerprint;
}
