/* How far the reading of recordings has come. Those who read add to it, and any thread may look. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct progress {
	_Atomic uint64_t bytes;	   /* or as many as the same part of a hardware trace takes */
	_Atomic uint32_t finished; /* recordings */
};
