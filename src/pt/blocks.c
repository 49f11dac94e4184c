#include "pt/blocks.h"

#include <pthread.h>

enum {
	MAX_INSTRUCTIONS = 255,
	MAX_CHAIN = 64,
};

/* What programs jump over to write a value into the trace on processors without PTWRITE. */
#define PTWRITE_MARK "\x0f\x0bperf,ptwrite  "
#define PTWRITE_MARK_SIZE (sizeof(PTWRITE_MARK) - 1)

struct module_code {
	struct code_image *image;
	const char *problem;
	bool was_opened;
};

struct block_cache {
	pthread_mutex_t lock;
	const struct binary_search *search;
	struct site switch_site;
	struct x86 *x86;
	VEC(struct module_code) by_module;
	struct interner region_keys;
	VEC(struct region *) regions; /* by the key's id */
	struct arena storage;
	bool failed;
};

struct wick_error *block_cache_new(const struct binary_search *search, struct site switch_site,
				   struct block_cache **out)
{
	AUTO(x86_drop) struct x86 *x86 = NULL;
	TRY(x86_open(&x86));
	TRY_ALLOC(*out = malloc(sizeof(**out)));
	**out = (struct block_cache){ PTHREAD_MUTEX_INITIALIZER, search, switch_site, MOVE(x86) };
	return NULL;
}

void block_cache_free(struct block_cache *cache)
{
	if (!cache)
		return;
	vec_each(code, &cache->by_module)
		code_image_free(code->image);
	vec_release(&cache->by_module);
	interner_release(&cache->region_keys);
	vec_release(&cache->regions);
	arena_release(&cache->storage);
	x86_free(cache->x86);
	free(cache);
}

static struct block_cache *lock(struct block_cache *cache)
{
	pthread_mutex_lock(&cache->lock);
	return cache;
}

static void unlock(struct block_cache **cache)
{
	pthread_mutex_unlock(&(*cache)->lock);
}

#define HOLD_LOCK(cache) AUTO(unlock) __attribute__((unused)) struct block_cache *locked = lock(cache)

bool block_cache_failed(struct block_cache *cache)
{
	HOLD_LOCK(cache);
	return cache->failed;
}

static void *allocate(struct block_cache *cache, size_t size)
{
	void *memory = arena_alloc(&cache->storage, size);
	cache->failed |= !memory;
	return memory;
}

const struct region *block_cache_region(struct block_cache *cache, struct region_key key,
					const struct pokes *pokes)
{
	HOLD_LOCK(cache);
	uint32_t id = interner_add(&cache->region_keys, &key, sizeof(key));
	if (!id || !vec_cover(&cache->regions, id) || !vec_cover(&cache->by_module, key.module->id)) {
		cache->failed = true;
		return NULL;
	}
	if (cache->regions.items[id])
		return cache->regions.items[id];
	struct module_code *code = &cache->by_module.items[key.module->id];
	if (!code->was_opened)
		code->image = code_image_open(key.module, cache->search, &code->problem);
	code->was_opened = true;
	struct region *region =
		allocate(cache, sizeof(*region) + (key.size / BLOCK_PAGE + 1) * sizeof(*region->pages));
	if (region)
		*region = (struct region){ key, code->image, code->problem, pokes };
	return cache->regions.items[id] = region;
}

static unsigned bits_of(const struct region *region)
{
	return region->key.bits ? region->key.bits : region->image ? code_image_bits(region->image) : 64;
}

static struct cursor code_at(const struct region *region, uint32_t start)
{
	return region->image ? code_image_at(region->image, region->key.first + start)
			     : cursor_over(NULL, 0, false);
}

static void note_purpose(const struct block_cache *cache, struct block *block, struct cursor rest)
{
	const struct region_key *key = &block->region->key;
	uint64_t target = key->first + block->start + block->size + (uint64_t)block->displacement;
	block->switches_threads = (block->kind == X86_JUMP || block->kind == X86_CALL) &&
				  key->module == cache->switch_site.module &&
				  target == cache->switch_site.offset;
	block->starts_ptwrite = block->kind == X86_JUMP && block->displacement == PTWRITE_MARK_SIZE &&
				cursor_left(&rest) >= PTWRITE_MARK_SIZE &&
				!memcmp(rest.pos, PTWRITE_MARK, PTWRITE_MARK_SIZE);
}

/* Takes instructions that start in the first `room` bytes of the code. NULL if there is none. */
static struct block *make_block(struct block_cache *cache, const struct region *region, uint32_t start,
				struct cursor code, size_t room)
{
	uint16_t ends[MAX_INSTRUCTIONS], size = 0;
	struct x86_instruction last = { 0 };
	uint8_t count = 0;
	while (count < MAX_INSTRUCTIONS && size < room && last.kind == X86_PLAIN) {
		struct x86_instruction next = x86_decode(cache->x86, cursor_at(code, size), bits_of(region));
		if (!next.size)
			break;
		last = next;
		ends[count++] = size = (uint16_t)(size + next.size);
	}
	struct block *block = count ? allocate(cache, sizeof(*block) + count * sizeof(*ends)) : NULL;
	if (!block)
		return NULL;
	*block = (struct block){ .displacement = last.kind == X86_PLAIN ? 0 : last.displacement,
				 .size = size,
				 .count = count,
				 .kind = last.kind,
				 .start = start,
				 .region = region,
				 .code = code.pos };
	memcpy(block->ends, ends, count * sizeof(*ends));
	note_purpose(cache, block, cursor_at(code, size));
	return block;
}

/* An instruction with a byte that changes is a block of its own. */
static struct block *make_lasting_block(struct block_cache *cache, const struct region *region,
					uint32_t start)
{
	uint64_t offset = region->key.first + start, unchanged = pokes_next(region->pokes, offset) - offset;
	struct cursor code = code_at(region, start);
	code = cursor_slice(code, 0, MIN(cursor_left(&code), unchanged));
	struct block *block = make_block(cache, region, start, code, region->key.size - start);
	if (!block && unchanged < X86_MAX_SIZE && (block = allocate(cache, sizeof(*block))))
		*block = (struct block){ .kind = BLOCK_POKED, .start = start, .region = region };
	return block;
}

const struct block *block_cache_decode(struct block_cache *cache, const struct region *region, uint32_t start)
{
	if (!region->image && !region->pokes->len)
		return NULL;
	HOLD_LOCK(cache);
	_Atomic(block_page *) *page_at = &((struct region *)region)->pages[start / BLOCK_PAGE];
	block_page *page = atomic_load(page_at);
	struct block *block = page ? atomic_load(&(*page)[start % BLOCK_PAGE]) : NULL;
	if (block || !(block = make_lasting_block(cache, region, start)))
		return block;
	if (!page && !(page = allocate(cache, sizeof(*page))))
		return NULL;
	atomic_store(&(*page)[start % BLOCK_PAGE], block);
	atomic_store(page_at, page);
	return block;
}

const struct block *block_cache_version(struct block_cache *cache, const struct block *poked, uint64_t time)
{
	const struct region *region = poked->region;
	uint8_t bytes[X86_MAX_SIZE] = { 0 };
	struct cursor code = code_at(region, poked->start);
	memcpy(bytes, code.pos, MIN(cursor_left(&code), sizeof(bytes)));
	pokes_apply(region->pokes, region->key.first + poked->start, time, bytes, sizeof(bytes));

	HOLD_LOCK(cache);
	struct block **version = &((struct block *)poked)->other_version;
	while (*version && memcmp((*version)->code, bytes, (*version)->size) != 0)
		version = &(*version)->other_version;
	if (*version ||
	    !x86_decode(cache->x86, cursor_over(bytes, sizeof(bytes), false), bits_of(region)).size)
		return *version;
	uint8_t *copy = allocate(cache, sizeof(bytes));
	if (copy)
		*version =
			make_block(cache, region, poked->start,
				   cursor_over(memcpy(copy, bytes, sizeof(bytes)), sizeof(bytes), false), 1);
	return *version;
}

/* Whether the links from `next` on, which consume no packet, might come back to the block. */
static bool may_loop(const struct block *block, const struct block *next)
{
	for (unsigned length = 0; next && block_needs_no_packet(next); length++) {
		if (next == block || length == MAX_CHAIN)
			return true;
		next = block_successor(next, next->kind != X86_PLAIN);
	}
	return false;
}

void block_cache_link(struct block_cache *cache, const struct block *block, bool is_taken,
		      const struct block *successor)
{
	int64_t start = (int64_t)block->start + block->size + (is_taken ? block->displacement : 0);
	if (successor->region != block->region || successor->start != start ||
	    (is_taken && (block->switches_threads || block->starts_ptwrite)))
		return;
	HOLD_LOCK(cache);
	bool is_forced = block_needs_no_packet(block) && is_taken == (block->kind != X86_PLAIN);
	if (!is_forced || !may_loop(block, successor))
		((struct block *)block)->links[is_taken] = successor;
}
