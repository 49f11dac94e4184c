/* Why a selection, or a part of it, found nothing. */
#pragma once

#include "fleet/selection.h"
#include "fleet/tables.h"

/* Always an error. It names the label or the times that are at fault, and what the fleet has instead. */
MUST_CHECK struct wick_error *advise_on_nothing(struct clickhouse *server,
						const struct fleet_settings *settings,
						const struct fleet_selection *selection);
/* Where a key has several values, some may find nothing while the others do. That is told as a notice. */
MUST_CHECK struct wick_error *advise_on_alternatives(struct clickhouse *server,
						     const struct fleet_settings *settings,
						     const struct fleet_selection *selection);
