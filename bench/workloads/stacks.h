/* What stacks_main.c shares with the call graph that stacks.py generates. */
#pragma once

#include <stdint.h>

#define NEXT(x) ((x)*UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407))

extern uint64_t (*const roots[8])(uint64_t);
