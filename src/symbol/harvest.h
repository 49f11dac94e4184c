/* Copies what the modules' files say of a catalog's frames into the store that a recording will carry. */
#pragma once

#include "symbol/sources.h"

/*
 * `store` is the one that the sources read, and their options must ask for inlines and lines. No other
 * thread may be using the store or the catalog.
 */
void symbols_harvest(struct sources *sources, struct embedded *store);
