/*
 * Memory for large tables that are touched all over. With small pages those fault hundreds of times for each
 * megabyte and miss the TLB at nearly every access, so this asks for huge ones. It works without them, too.
 */
#pragma once

#include "base/macros.h"

#define HUGE_PAGE MIB(2)

/* Zeroed, or NULL. It takes whole huge pages. */
void *huge_alloc(size_t size);
void huge_free(void *memory, size_t size);
