/*
 * Code, decoded into blocks that each end with a branch. A block is decoded once, whatever process or thread
 * runs it and at whatever address, and is linked to its successors. Threads share the cache: only adding to
 * it takes a lock. Everything lives as long as the cache.
 */
#pragma once

#include <stdatomic.h>

#include "binary/x86.h"
#include "model/code_image.h"
#include "pt/pokes.h"

enum {
	REGION_LIMIT = 32 << 20,
	BLOCK_PAGE = 2048,
};

/* A block's kind is that of its last instruction, an enum x86_kind, unless it is this. */
#define BLOCK_POKED 255 /* it has no instructions: block_cache_version has them for a time */

struct block {
	_Atomic(const struct block *) links[2]; /* what follows it in memory, and its target; or NULL */
	int32_t displacement;			/* from its end to its target */
	uint16_t size;
	uint8_t count; /* of instructions */
	uint8_t kind;
	bool switches_threads; /* it goes to the function in which the kernel does */
	bool starts_ptwrite;   /* the next 64 branches spell the payload of an emulated PTWRITE */
	uint32_t start;	       /* in its region */
	const struct region *region;
	const uint8_t *code;
	struct block *other_version;
	uint16_t ends[]; /* of each instruction, from the block's start */
};

typedef _Atomic(struct block *) block_page[BLOCK_PAGE];

/* Offsets of a module that are mapped in one piece, at most REGION_LIMIT of them. */
struct region {
	struct region_key {
		const struct module *module;
		uint64_t first;
		uint32_t size;
		uint32_t bits; /* of the processor's mode; 0 for that of the binary */
	} key;
	const struct code_image *image; /* or NULL */
	const char *problem;		/* why there is no image, and the remedy */
	const struct pokes *pokes;
	_Atomic(block_page *) pages[];
};

struct block_cache;

/* Borrows everything. `switch_site` is where the kernel switches threads; its module may be NULL. */
MUST_CHECK struct wick_error *block_cache_new(const struct binary_search *search, struct site switch_site,
					      struct block_cache **out);
void block_cache_free(struct block_cache *cache);
/* Whether memory has run out. Code then seems to be missing. */
bool block_cache_failed(struct block_cache *cache);

/* `pokes` are the module's. NULL when memory runs out. */
const struct region *block_cache_region(struct block_cache *cache, struct region_key key,
					const struct pokes *pokes);
const struct block *block_cache_decode(struct block_cache *cache, const struct region *region,
				       uint32_t start);
/* What a BLOCK_POKED was at a time. NULL as for block_cache_find. */
const struct block *block_cache_version(struct block_cache *cache, const struct block *poked, uint64_t time);
/* Remembers a successor, unless it is in another region. No chain of links is ever an endless loop. */
void block_cache_link(struct block_cache *cache, const struct block *block, bool is_taken,
		      const struct block *successor);

/* NULL if no instruction can be read there. */
static ALWAYS_INLINE const struct block *block_cache_find(struct block_cache *cache,
							  const struct region *region, uint32_t start)
{
	block_page *page = atomic_load_explicit(&region->pages[start / BLOCK_PAGE], memory_order_acquire);
	const struct block *block =
		LIKELY(page) ? atomic_load_explicit(&(*page)[start % BLOCK_PAGE], memory_order_acquire)
			     : NULL;
	return LIKELY(block) ? block : block_cache_decode(cache, region, start);
}

static ALWAYS_INLINE const struct block *block_successor(const struct block *block, bool is_taken)
{
	return atomic_load_explicit(&block->links[is_taken], memory_order_acquire);
}

/* Where an instruction starts, from the block's start. */
static ALWAYS_INLINE unsigned block_offset_of(const struct block *block, unsigned index)
{
	return index ? block->ends[index - 1] : 0;
}

/* Whether the code alone says what follows the block. */
static ALWAYS_INLINE bool block_needs_no_packet(const struct block *block)
{
	return block->kind == X86_PLAIN || block->kind == X86_JUMP || block->kind == X86_CALL;
}

/* Whether its branch takes a TIP in any case. */
static ALWAYS_INLINE bool block_needs_target(const struct block *block)
{
	return !block_needs_no_packet(block) && block->kind != X86_CONDITIONAL && block->kind != X86_RETURN;
}

/* Whether its branch may enter or leave the kernel or a guest. */
static ALWAYS_INLINE bool block_goes_far(const struct block *block)
{
	return block_needs_target(block) && block->kind != X86_INDIRECT_JUMP &&
	       block->kind != X86_INDIRECT_CALL;
}
