/* The options that shape the table of `report` and of `top`. */
#pragma once

#include "cli/options.h"

/* Describes a struct report_options. */
extern const struct option_spec table_options[];

#define FIELDS_HELP                                                                                          \
	"the columns, in order: keys, and overhead overhead_children\n"                                      \
	"overhead_sys overhead_us latency sample period weight1;\n"                                          \
	"+FIELDS adds to the usual ones"
