/* Names the frames that a fleet has, from binaries and debug files that its hosts lacked. */
#pragma once

#include "fleet/clickhouse.h"
#include "symbol/module_symbols.h"

/* Only the binaries that the options' symbol paths have are looked at. It is an error if that is none. */
MUST_CHECK struct wick_error *fleet_name_frames(struct clickhouse *server,
						const struct symbol_options *options);
