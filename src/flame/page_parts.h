/* The parts of the page's data. Each adds columns to the sink, and a lack of memory sticks there. */
#pragma once

#include "flame/flame.h"
#include "flame/page_column.h"

/* Settles the timeline, and adds it with the source lines. */
void page_add_samples(const struct flame_picture *picture, struct sink *sink);
/* What was recorded, and what is wrong with it. */
void page_add_health(const struct flame_picture *picture, struct sink *sink);
