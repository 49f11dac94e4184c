/* Why a selection found nothing. */
#pragma once

#include "fleet/selection.h"
#include "fleet/tables.h"

/* Always an error. It names the label or the times that are at fault, and what the fleet has instead. */
MUST_CHECK struct wick_error *advise_on_nothing(struct clickhouse *server,
						const struct fleet_settings *settings,
						const struct fleet_selection *selection);
