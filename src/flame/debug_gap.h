/* A program that was built without debug information. */
#pragma once

#include "flame/flame_tree.h"
#include "session/health.h"

/* Tells of it if most of the samples are in it, or in what the system runs for it. */
void debug_gap_find(const struct flame_tree *tree, struct diagnosis *spots);
