/* A recording's health as the table of pushes holds it: two arrays, whose order is part of the format. */
#pragma once

#include "fleet/rows.h"
#include "session/health.h"

void health_row_put(struct text *row, const struct health *health);
/* Adds to what is there. */
void health_row_take(struct cursor *row, struct health *health);
