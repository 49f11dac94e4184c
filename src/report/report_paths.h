/*
 * Finds paths for a browser, in rows that were summed with a zoom. These return false when memory runs out.
 */
#pragma once

#include "report/report_rows.h"

/*
 * The paths that lead on from one row, towards its callees or its callers. A row of a function is not
 * repeated. Unless children are added up, its callers are those of its own samples. It adds to *period that
 * of these paths, and of those that end at the row.
 */
MUST_CHECK bool rows_find_neighbours(const struct rows *rows, const struct row *row, bool are_callees,
				     struct passages *found, uint64_t *period);
/* The whole of each path of an event that counts towards some row. */
MUST_CHECK bool rows_find_paths(const struct rows *rows, const struct event *event, bool callers_first,
				struct passages *found);
