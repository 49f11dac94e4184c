/* Tells return addresses from the other code addresses that a broken frame-pointer chain picks up. */
#pragma once

#include "binary/elf_file.h"

/* False only if the instruction that ends at a link-time address is certainly no call. */
bool call_may_precede(const struct elf_file *file, uint64_t address);
