/* The kernel's extensions of "%p" that show what is pointed at: network addresses and UUIDs. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

/* Returns false if the bytes are too few, or make no sense. */
typedef bool pointee_printer(struct cursor bytes, struct text *out);

/* `letters` are those after the "p". NULL if they are not known. */
pointee_printer *pointee_printer_for(struct cursor letters);
