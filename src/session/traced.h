/* Puts the samples that are made of a hardware trace into batches. */
#pragma once

#include "pt/outlet.h"
#include "session/resolver.h"

/* Running out of memory sticks in the catalog. */
void resolver_add_traced(struct resolver *resolver, const struct traced_sample *traced, struct batch *batch);
