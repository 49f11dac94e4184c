/* The MD5 of RFC 1321, by which DWARF 5 tells one version of a source file from another. */
#pragma once

#include "base/macros.h"

struct md5 {
	uint8_t bytes[16];
};

struct md5 md5_of(const void *bytes, size_t size);
