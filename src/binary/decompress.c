#include "binary/decompress.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "base/shared_library.h"

#define DAMAGED "is damaged"
#define TOO_LARGE "would unpack to more than 16 MiB plus 128 times its size"
#define NO_MEMORY "does not fit in memory"

/* DWARF shrinks to a third or a tenth. */
static size_t limit_of(struct cursor packed)
{
	return MIB(16) + 128 * cursor_left(&packed);
}

/*
 * libdeflate takes less than half of zlib's time, which is worth loading it for the DWARF of a large binary.
 * Returns whether it has filled the room. Else zlib has the last word.
 */
static bool inflate_quickly(struct cursor packed, char *room, size_t size)
{
	if (size < KIB(256))
		return false;
	struct shared_library library = shared_library_open("libdeflate.so.0");
#define LOAD(name) __typeof__(libdeflate_##name) *(name) = shared_library_find(&library, "libdeflate_" #name)
	LOAD(alloc_decompressor);
	LOAD(zlib_decompress);
	LOAD(free_decompressor);
#undef LOAD
	struct libdeflate_decompressor *state = library.failed ? NULL : alloc_decompressor();
	if (!state)
		return false;
	bool is_full = zlib_decompress(state, packed.pos, cursor_left(&packed), room, size, NULL) ==
		       LIBDEFLATE_SUCCESS;
	free_decompressor(state);
	return is_full;
}

const char *decompress_sized(enum packing method, struct cursor packed, uint64_t size, struct text *out)
{
	if (packed.failed)
		return DAMAGED;
	if (method == PACKING_OTHER)
		return "is compressed with neither zlib nor zstd";
	if (size > limit_of(packed))
		return TOO_LARGE;
	char *room = text_room(out, size);
	if (!room)
		return NO_MEMORY;
	uLongf made = size;
	if (method == PACKING_ZSTD)
		made = ZSTD_decompress(room, size, packed.pos, cursor_left(&packed));
	else if (!inflate_quickly(packed, room, size) &&
		 uncompress((Bytef *)room, &made, packed.pos, cursor_left(&packed)) != Z_OK)
		return DAMAGED;
	if (made != size)
		return DAMAGED;
	out->len = size;
	return NULL;
}

const char *decompress_xz(struct cursor packed, struct text *out)
{
	AUTO(lzma_end) lzma_stream stream = { .next_in = packed.pos, .avail_in = cursor_left(&packed) };
	/* xz -9 asks for a window of 64 MiB. */
	lzma_ret status = lzma_stream_decoder(&stream, MIB(128), 0);
	while (status == LZMA_OK && out->len <= limit_of(packed)) {
		stream.avail_out = KIB(64);
		stream.next_out = (uint8_t *)text_room(out, stream.avail_out);
		if (!stream.next_out)
			return NO_MEMORY;
		status = lzma_code(&stream, LZMA_FINISH);
		out->len = stream.total_out;
	}
	if (out->len > limit_of(packed))
		return TOO_LARGE;
	if (status == LZMA_MEM_ERROR || status == LZMA_MEMLIMIT_ERROR)
		return NO_MEMORY;
	return status == LZMA_STREAM_END ? NULL : DAMAGED;
}
