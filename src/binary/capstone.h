/* The instructions of other machines than x86, through Capstone, which is loaded only when it is needed. */
#pragma once

#include "base/error.h"
#include "binary/instruction.h"

/* For one thread. */
struct capstone;

/* `machine` is an EM_ value. */
MUST_CHECK struct wick_error *capstone_open(uint16_t machine, struct capstone **out);
void capstone_free(struct capstone *capstone);
DEFINE_DROP(capstone)

/* Appends the first instruction of `code`, which is not empty. */
struct instruction capstone_add(struct capstone *capstone, struct cursor code, uint64_t address,
				struct text *out);
