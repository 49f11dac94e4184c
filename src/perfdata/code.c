#include "perfdata/code.h"

#include "perfdata/encode.h"

enum {
	ID_SLOT_SIZE = 24,
	MAX_TABLE_IDS = 254,
	TABLE_INDEX_SHIFT = 56,
};

#define FIELDS_BEFORE_AUX                                                                                    \
	(PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |       \
	 PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR |  \
	 PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |                           \
	 PERF_SAMPLE_CODE_PAGE_SIZE)

uint64_t sample_type_with_build_ids(uint64_t sample_type, bool with)
{
	uint64_t wanted = (sample_type & SAMPLE_ANY_IP ? SAMPLE_ANY_IP : 0) |
			  (sample_type & SAMPLE_ANY_CHAIN ? SAMPLE_ANY_CHAIN : 0);
	return (sample_type & ~wanted) | (wanted & (with ? SAMPLE_BUILD_ID_FIELDS : ~SAMPLE_BUILD_ID_FIELDS));
}

/* Room for `count` more entries, which the record has been seen to hold. NULL when memory runs out. */
static struct code *extend(struct sample_code *code, size_t count)
{
	if (!vec_reserve(&code->chain, code->chain.len + count + 1)) {
		code->out_of_memory = true;
		return NULL;
	}
	code->chain.len += count;
	return code->chain.items + code->chain.len - count;
}

static bool take_addresses(struct sample_code *code, struct cursor entries)
{
	size_t count = cursor_left(&entries) / sizeof(uint64_t);
	for (struct code *entry = extend(code, count); entry && count--; entry++)
		*entry = (struct code){ .value = cursor_u64(&entries) };
	return !entries.failed;
}

static ALWAYS_INLINE bool take_entry(struct cursor *c, struct code *entry)
{
	const uint8_t *slot = cursor_take(c, ID_SLOT_SIZE, 1);
	entry->value = cursor_u64(c);
	if (UNLIKELY(!slot || *slot > BUILD_ID_MAX))
		return false;
	const uint8_t *bytes = slot + ID_SLOT_SIZE - BUILD_ID_MAX;
	entry->id = (struct build_id){ *slot };
	if (LIKELY(*slot == BUILD_ID_MAX))
		memcpy(entry->id.bytes, bytes, BUILD_ID_MAX);
	else if (*slot)
		memcpy(entry->id.bytes, bytes, *slot);
	return !c->failed;
}

/* A count, and that many IDs with their offsets. */
static bool take_entries(struct sample_code *code, struct cursor *c)
{
	uint64_t count = cursor_u64(c);
	struct cursor entries = cursor_split(c, count, CODE_ENTRY_SIZE);
	if (c->failed)
		return false;
	for (struct code *entry = extend(code, count); entry && count--; entry++)
		if (!take_entry(&entries, entry))
			return false;
	return true;
}

/* Two counts, a table of IDs, and words that refer to it. */
static bool take_table(struct sample_code *code, struct cursor *c)
{
	const uint8_t *start = c->pos, *ids[MAX_TABLE_IDS];
	uint32_t id_count = cursor_u32(c), count = cursor_u32(c);
	for (uint32_t i = 0; i < id_count; i++) {
		const uint8_t *size = cursor_take(c, 1, 1);
		if (i == MAX_TABLE_IDS || !size || !*size || *size > BUILD_ID_MAX ||
		    !cursor_take(c, *size, 1))
			return false;
		ids[i] = size;
	}
	cursor_take(c, -(size_t)(c->pos - start) % 8, 1);
	struct cursor words = cursor_split(c, count, sizeof(uint64_t));
	if (c->failed)
		return false;
	bool is_user = true;
	for (struct code *entry = extend(code, count); entry && count--; entry++) {
		*entry = (struct code){ .value = cursor_u64(&words) };
		uint64_t index = entry->value >> TABLE_INDEX_SHIFT;
		if (code_is_marker(entry)) {
			is_user =
				entry->value == PERF_CONTEXT_USER || entry->value == PERF_CONTEXT_GUEST_USER;
		} else if (is_user && index && index <= MAX_TABLE_IDS) {
			if (index > id_count)
				return false;
			*entry = (struct code){ build_id_from(ids[index - 1] + 1, *ids[index - 1]),
						entry->value & (BIT(TABLE_INDEX_SHIFT) - 1) };
		}
	}
	return true;
}

static bool ends_here(struct cursor c, bool aux_follows)
{
	if (aux_follows) {
		uint64_t size = cursor_u64(&c);
		cursor_take(&c, size, 1);
	}
	return !c.failed && !cursor_left(&c);
}

/* Nothing says which of the two layouts a chain has, but only one of them can fill the record. */
static bool take_chain_with_ids(struct sample_code *code, struct cursor *c, bool aux_follows)
{
	size_t before = code->chain.len;
	struct cursor ahead = *c;
	if (LIKELY(take_entries(code, &ahead) && ends_here(ahead, aux_follows))) {
		*c = ahead;
		return true;
	}
	code->chain.len = before;
	return take_table(code, c) && ends_here(*c, aux_follows);
}

static bool take_ip(struct sample_code *code, struct cursor *c)
{
	struct cursor words = *c;
	if (!take_entry(c, &code->ip))
		return false;
	code->defers_ip = !cursor_u64(&words) && cursor_u64(&words) == CONTEXT_USER_DEFERRED;
	code->cookie = code->defers_ip ? cursor_u64(&words) : 0;
	return true;
}

static bool take_id_fields(struct sample_code *code, uint64_t type, struct cursor c, bool aux_follows)
{
	if (type & SAMPLE_BUILD_ID_OFFSET && !take_ip(code, &c))
		return false;
	if (type & SAMPLE_CALLCHAIN_BUILD_ID_OFFSET) {
		code->chain.len = 0;
		if (!take_chain_with_ids(code, &c, aux_follows))
			return false;
	}
	code->after = c;
	return ends_here(c, aux_follows);
}

/* An IP without an ID starts with a zero, as an empty AUX does. Read one word late, it has an impossible
 * slot. */
static bool is_misread_ip(struct cursor c)
{
	uint64_t first = cursor_u64(&c), second = cursor_u64(&c);
	return !first && !second && cursor_u64(&c);
}

/* The fields follow AUX, except in the latest proposal, where they come right before it. */
static bool find_id_fields(struct sample_code *code, const struct event_attr *attr)
{
	uint64_t type = attr->sample_type;
	struct cursor c = code->rest, before_aux = c;
	if (UNLIKELY(type & (FIELDS_BEFORE_AUX | PERF_SAMPLE_AUX))) {
		struct sample_tail tail;
		if (!sample_decode_tail(attr, c, &tail))
			return false;
		c = before_aux = tail.rest;
		uint64_t aux_size = type & PERF_SAMPLE_AUX ? cursor_u64(&c) : 0;
		cursor_take(&c, aux_size, 1);
		if (type & PERF_SAMPLE_AUX && type & SAMPLE_BUILD_ID_OFFSET && is_misread_ip(c))
			cursor_fail(&c);
	}
	code->rest.end = c.pos;
	if (LIKELY(!c.failed && take_id_fields(code, type, c, false)))
		return true;
	code->rest.end = before_aux.pos;
	return type & PERF_SAMPLE_AUX && take_id_fields(code, type, before_aux, true);
}

bool sample_code_decode(struct sample_code *code, const struct event_attr *attr,
			const struct sample_head *head)
{
	code->ip = (struct code){ .value = head->ip };
	code->chain.len = 0;
	code->defers_ip = false;
	code->rest = head->rest;
	code->after = (struct cursor){ 0 };
	if (!take_addresses(code, head->chain) ||
	    (attr->sample_type & SAMPLE_BUILD_ID_FIELDS && !find_id_fields(code, attr)))
		return false;
	const struct code *last = code->chain.len >= 2 ? vec_last(&code->chain) : NULL;
	code->defers_chain = last && code_is_marker(last - 1) && last[-1].value == CONTEXT_USER_DEFERRED;
	if (code->defers_chain)
		code->cookie = last->value;
	return true;
}

static bool take_deferred(struct sample_code *code, const struct event *event, const struct record *record)
{
	struct cursor all = record_body(record);
	struct cursor body = cursor_split(&all, cursor_left(&all) - event->trailer_size, 1);
	code->cookie = cursor_u64(&body);
	code->defers_ip = code->defers_chain = false;
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		return take_chain_with_ids(code, &body, false);
	uint64_t count = cursor_u64(&body);
	return take_addresses(code, cursor_split(&body, count, sizeof(uint64_t))) && !body.failed;
}

bool sample_code_decode_deferred(struct sample_code *code, const struct event *event,
				 const struct record *record)
{
	code->chain.len = 0;
	return take_deferred(code, event, record);
}

static bool merge(struct sample_code *code, const struct event *event, const struct record *record)
{
	bool wants_ip = code->defers_ip, wants_chain = code->defers_chain;
	if (wants_chain)
		code->chain.items[--code->chain.len - 1].value = PERF_CONTEXT_USER;
	size_t first = code->chain.len;
	if (!take_deferred(code, event, record))
		return false;
	if (wants_ip && code->chain.len > first)
		code->ip = code->chain.items[first];
	if (!wants_chain)
		code->chain.len = first;
	return true;
}

bool sample_code_decode_paired(struct sample_code *code, const struct event_attr *attr,
			       const struct sample_head *head, const struct event *deferred_event,
			       const struct record *deferred)
{
	return sample_code_decode(code, attr, head) &&
	       (!deferred || merge(code, deferred_event, deferred) || sample_code_decode(code, attr, head));
}

static void put_entry(struct text *out, const struct code *entry)
{
	text_add(out, (uint8_t[ID_SLOT_SIZE - BUILD_ID_MAX]){ entry->id.size }, ID_SLOT_SIZE - BUILD_ID_MAX);
	text_add(out, entry->id.bytes, BUILD_ID_MAX);
	put_u64(out, entry->value);
}

void sample_code_put_ip(struct text *out, const struct sample_code *code)
{
	if (!code->defers_ip) {
		put_entry(out, &code->ip);
		return;
	}
	put_u64(out, 0);
	put_u64(out, CONTEXT_USER_DEFERRED);
	put_u64(out, code->cookie);
	put_u64(out, code->ip.value);
}

void sample_code_put_chain(struct text *out, const struct sample_code *code)
{
	put_u64(out, code->chain.len);
	vec_each(entry, &code->chain)
		put_entry(out, entry);
}

void sample_code_put_addresses(struct text *out, const struct sample_code *code)
{
	put_u64(out, code->chain.len);
	vec_each(entry, &code->chain)
		put_u64(out, entry->value);
}
