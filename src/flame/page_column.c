#include "flame/page_column.h"

#include <zlib.h>

void page_column_recall(struct page_column *column, uint32_t context, uint32_t number)
{
	uint64_t key = (uint64_t)context << 32 | number;
	uint32_t rank = idmap_get(&column->ranks, key);
	page_column_add(column, rank);
	if (rank)
		return;
	page_column_add(column, number);
	column->bytes.failed |= !vec_cover(&column->counts, context) ||
				!idmap_put(&column->ranks, key, ++column->counts.items[context]);
}

static void add_base64(const uint8_t *bytes, size_t size, struct sink *sink)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	for (size_t at = 0; at < size && sink_relieve(sink); at += 3) {
		size_t left = size - at;
		uint32_t group = (uint32_t)(bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) |
					    (left > 2 ? bytes[at + 2] : 0));
		char letters[] = "====";
		for (size_t i = 0; i <= MIN(left, 3); i++)
			letters[i] = digits[group >> (18 - 6 * i) & 63];
		text_add(&sink->text, letters, 4);
	}
}

static void release(struct page_column *column)
{
	text_release(&column->bytes);
	idmap_release(&column->ranks);
	vec_release(&column->counts);
}

void page_column_write(struct page_column *column, const char *name, struct sink *sink)
{
	uLongf size = compressBound(column->bytes.len);
	AUTO(heap_drop) uint8_t *packed = malloc(size);
	if (packed && !column->bytes.failed &&
	    compress2(packed, &size, (const Bytef *)column->bytes.data, column->bytes.len, Z_BEST_SPEED) ==
		    Z_OK) {
		text_format(&sink->text, "<script type=\"text/plain\" data-column=\"%s\">", name);
		add_base64(packed, size, sink);
		text_add_string(&sink->text, "</script>\n");
	} else {
		sink->text.failed = true;
	}
	release(column);
}

void page_weights_add(struct page_weights *weights, uint64_t count, uint64_t period)
{
	bool is_usual = period == count * weights->usual;
	page_column_add(&weights->counts, count);
	page_column_add(&weights->periods, is_usual ? 0 : MIN(period, UINT64_MAX - 1) + 1);
	if (!is_usual && count)
		weights->usual = period / count;
}

void page_weights_write(struct page_weights *weights, const char *name, struct sink *sink)
{
	char full[32];
	snprintf(full, sizeof(full), "%s-counts", name);
	page_column_write(&weights->counts, full, sink);
	snprintf(full, sizeof(full), "%s-periods", name);
	page_column_write(&weights->periods, full, sink);
}
