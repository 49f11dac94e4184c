#include "mutate.h"

#include "support/bytes.h"

/* Sizes and offsets break near powers of two, and near the value that they had. */
static void change_number(struct text *input, struct random *random)
{
	size_t width = BIT(random_below(random, 4));
	if (input->len < width)
		return;
	size_t at = random_below(random, input->len / width) * width;
	struct bytes view = { random_below(random, 4) == 0, *input };
	struct cursor field = cursor_at(bytes_cursor(&view), at);
	uint64_t near = cursor_uint(&field, width);
	if (random_below(random, 2))
		near = BIT(random_below(random, 8 * width)) << 1;
	uint64_t reach = random_below(random, 2) ? 1 : 16;
	bytes_patch(&view, at, near + random_below(random, 2 * reach + 1) - reach, width);
}

/* Replaces `removed` bytes with a piece of a seed. */
static void graft(struct text *input, size_t at, size_t removed, const char *piece, size_t size)
{
	REQUIRE(text_room(input, size));
	memmove(input->data + at + size, input->data + at + removed, input->len - at - removed);
	memcpy(input->data + at, piece, size);
	input->len += size - removed;
}

static void change(struct text *input, const struct text *donor, struct random *random)
{
	size_t at = random_below(random, input->len), from = random_below(random, donor->len);
	size_t length = 1 + random_below(random, BIT(random_below(random, 8)));
	size_t here = MIN(length, input->len - at), there = MIN(length, donor->len - from);
	/* Most changes keep the length, so that a binary format's offsets still lead somewhere. */
	unsigned kind = random_below(random, 20);
	if (kind < 4)
		input->data[at] = (char)(input->data[at] ^ 1 << random_below(random, 8));
	else if (kind < 7)
		input->data[at] = (char)random_word(random);
	else if (kind < 14)
		change_number(input, random);
	else if (kind < 17)
		memcpy(input->data + at, donor->data + from, MIN(here, there));
	else if (kind == 17)
		graft(input, at, 0, donor->data + from, there);
	else if (kind == 18)
		graft(input, at, here, "", 0);
	else
		input->len = at;
}

void mutate(struct text *input, const struct seeds *seeds, struct random *random)
{
	const struct text *seed = &seeds->items[random_below(random, seeds->len)];
	input->len = 0;
	text_add(input, seed->data, seed->len);
	for (unsigned left = 1 + random_below(random, 4 + seed->len / 512); left && input->len; left--)
		change(input, &seeds->items[random_below(random, seeds->len)], random);
}
