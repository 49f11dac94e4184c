/* The pipes of perf 3.12 to 4.4, and simpleperf's early files, name a tracepoint only in its format. */
#pragma once

#include "model/catalog.h"
#include "perfdata/header.h"

/* Names those that have only a number. The catalog holds the names, and any failure. */
void name_tracepoints(const struct header *header, struct catalog *catalog);
