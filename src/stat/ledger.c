#include "stat/ledger.h"

#include <math.h>

void spread_add(struct spread *spread, double value)
{
	double step = value - spread->mean;
	spread->mean += step / ++spread->count;
	spread->squares += step * (value - spread->mean);
}

double spread_error(const struct spread *spread)
{
	return spread->count < 2 ? 0 : sqrt(spread->squares / (spread->count - 1) / spread->count);
}

double spread_percent(const struct spread *spread)
{
	return spread->mean > 0 ? 100 * spread_error(spread) / spread->mean : 0;
}

/* A cell's share of one reading. */
struct sum {
	struct count raw;
	double scaled;
	uint32_t meters;
	uint64_t first_enabled; /* of the row's first event alone */
};

static void add_to_cell(struct cell *cell, struct sum sum, const struct event_row *row, bool is_unscaled)
{
	/* Each kind of core's event is enabled all along, but only one can run. Scaling each would count
	 * twice. */
	if (row->shares_time) {
		sum.raw.enabled = MAX(sum.first_enabled, sum.raw.running);
		sum.scaled = (double)count_scaled(sum.raw);
	}
	cell->meters = MAX(cell->meters, sum.meters);
	spread_add(&cell->enabled, (double)sum.raw.enabled);
	spread_add(&cell->running, (double)sum.raw.running);
	/* A run in which the event never had its turn says nothing of the value. */
	if (sum.raw.running || !sum.raw.enabled)
		spread_add(&cell->value, is_unscaled ? (double)sum.raw.value : sum.scaled);
}

struct wick_error *ledger_add(struct ledger *ledger, const struct meters *meters, struct baseline *baseline,
			      bool is_unscaled)
{
	size_t width = ledger->places->all.len, size = ledger->rows->all.len * width;
	AUTO(vec_drop) VEC(struct sum) sums = { 0 };
	TRY_ALLOC(vec_cover(&sums, size) && vec_cover(&ledger->cells, size) &&
		  vec_cover(&baseline->counts, meters->all.len));
	for (size_t i = 0; i < meters->all.len; i++) {
		const struct meter *meter = &meters->all.items[i];
		const struct event_spec *spec = &meters->agenda->specs.items[meter->spec];
		struct count now = meters->counts.items[i];
		struct count count = spec->is_snapshot ? now : count_since(now, baseline->counts.items[i]);
		baseline->counts.items[i] = now;
		uint32_t row = ledger->rows->by_spec.items[meter->spec],
			 place = place_of(ledger->places, meter, spec);
		if (place == UINT32_MAX)
			continue;
		struct sum *sum = &sums.items[row * width + place];
		sum->raw = count_sum(sum->raw, count);
		sum->scaled += (double)count_scaled(count);
		sum->first_enabled += spec == ledger->rows->all.items[row].spec ? count.enabled : 0;
		sum->meters++;
	}
	for (size_t i = 0; i < size; i++)
		add_to_cell(&ledger->cells.items[i], sums.items[i], &ledger->rows->all.items[i / width],
			    is_unscaled);
	spread_add(&ledger->duration, (double)(meters->duration - baseline->duration));
	baseline->duration = meters->duration;
	return NULL;
}

const struct cell *ledger_cell(const struct ledger *ledger, size_t row, size_t place)
{
	return &ledger->cells.items[row * ledger->places->all.len + place];
}

void ledger_release(struct ledger *ledger)
{
	vec_release(&ledger->cells);
	ledger->duration = (struct spread){ 0 };
}

void baseline_release(struct baseline *baseline)
{
	vec_release(&baseline->counts);
}
