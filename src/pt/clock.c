#include "pt/clock.h"

#include <float.h>

#define TSC_WRAP BIT(56)
#define REFERENCE_SLACK BIT(32)
#define MAX_SLIP BIT(16) /* a TSC packet may be a few dozen cycles older than the packets before it */
/* A pace that much slower than the clock ratio promises means that the core has slept. */
#define MAX_SLOWDOWN 1.25

uint64_t tsc_complete(uint64_t low_bits, uint64_t near)
{
	uint64_t ahead = (low_bits - near) % TSC_WRAP;
	return ahead <= TSC_WRAP / 2 || near < TSC_WRAP - ahead ? near + ahead : near + ahead - TSC_WRAP;
}

bool tsc_is_possible(uint64_t tsc, uint64_t reference)
{
	return !reference || tsc <= reference || tsc - reference < REFERENCE_SLACK;
}

static uint64_t to_ticks(double ticks)
{
	return ticks < 0x1p63 ? (uint64_t)ticks : 0;
}

static uint64_t crystal_to_ticks(const struct trace_clock *clock, uint64_t crystal)
{
	const struct pt_info *info = &clock->setup->info;
	__extension__ unsigned __int128 product =
		(unsigned __int128)crystal * info->tsc_per_crystal_numerator;
	return (uint64_t)(product / info->tsc_per_crystal_denominator);
}

static double pace_at(const struct trace_clock *clock, uint8_t ratio)
{
	return ratio ? (double)clock->setup->nominal_ratio / ratio : 0;
}

static void set(struct trace_clock *clock, uint64_t time)
{
	clock->now = MAX(clock->now, time);
	clock->instructions = 0;
}

void trace_clock_resume(struct trace_clock *clock)
{
	clock->estimate_origin = clock->now;
	clock->estimate_base = clock->cycles;
}

static void estimate_cycles(struct trace_clock *clock, bool is_tracing)
{
	if (clock->counts_cycles)
		return;
	clock->has_exact_cycles = true;
	if (!is_tracing || !clock->setup->nominal_ratio)
		return;
	double per_tick = (uint8_t)clock->ratio / (double)clock->setup->nominal_ratio;
	uint64_t cycles = to_ticks((double)(clock->now - clock->estimate_origin) * per_tick +
				   (double)clock->estimate_base);
	clock->cycles = MAX(clock->cycles, cycles);
}

static void count_cycles_from_now(struct trace_clock *clock)
{
	clock->cycle_origin = clock->now;
	clock->cycles_since = 0;
}

/* Returns the time that an MTC stands for. */
static uint64_t step_crystal(struct trace_clock *clock, uint8_t mtc)
{
	unsigned shift = clock->setup->mtc_shift;
	/* An MTC may hold bits above the TMA's 16. It then follows the TMA as closely as it can. */
	unsigned range = clock->lacks_top_bits && shift > 8 ? 1U << (16 - shift) : 256;
	unsigned periods = ((unsigned)(mtc - clock->last_mtc) - 1) % range + 1;
	clock->lacks_top_bits = false;
	clock->last_mtc = mtc;
	clock->crystal_ticks += (uint64_t)periods << shift;
	return clock->crystal_origin + crystal_to_ticks(clock, clock->crystal_ticks);
}

static bool may_stop_cycles(unsigned kind)
{
	return BIT(kind) & (BIT(PACKET_END) | BIT(PACKET_BAD) | BIT(PACKET_TSC) | BIT(PACKET_TMA) |
			    BIT(PACKET_TIP_PGD) | BIT(PACKET_TRACE_STOP) | BIT(PACKET_OVF) |
			    BIT(PACKET_EXSTOP) | BIT(PACKET_MWAIT) | BIT(PACKET_PWRE) | BIT(PACKET_PWRX));
}

/* Spreads the time up to the next MTC that has a cycle count over the cycles until then. 0 if it cannot. */
static double measure_pace(const struct trace_clock *clock, struct packet_reader ahead)
{
	struct trace_clock later = *clock;
	uint64_t cycles = 0;
	uint8_t ratio = 0;
	for (bool follows_cyc = false;;) {
		struct packet packet = packet_read(&ahead);
		if (may_stop_cycles(packet.kind) ||
		    (packet.kind == PACKET_CBR && ratio && ratio != (uint8_t)packet.value))
			return 0;
		if (packet.kind == PACKET_CBR)
			ratio = (uint8_t)packet.value;
		if (packet.kind == PACKET_CYC)
			cycles += packet.value;
		if (packet.kind == PACKET_MTC) {
			uint64_t time = step_crystal(&later, (uint8_t)packet.value);
			if (time < later.now)
				return 0;
			later.now = time;
			if (follows_cyc)
				break;
		}
		if (packet.kind != PACKET_PAD)
			follows_cyc = packet.kind == PACKET_CYC;
	}
	double pace = cycles ? (double)(later.now - clock->now) / (double)cycles : 0;
	double promised = pace_at(clock, ratio ? ratio : (uint8_t)clock->ratio);
	return promised > 0 && pace / promised > MAX_SLOWDOWN ? 0 : pace;
}

static void take_tsc(struct trace_clock *clock, uint64_t low_bits, struct clock_situation situation)
{
	uint64_t near = clock->now ? clock->now : clock->reference;
	uint64_t tsc = near ? tsc_complete(low_bits, near) : low_bits;
	clock->has_crystal = false;
	clock->last_tsc = tsc_is_possible(tsc, clock->reference) ? tsc : 0;
	/* Only damage takes the clock that far past the counter. A guest's counter may be anything. */
	bool is_ahead = clock->last_tsc && clock->now > clock->last_tsc + MAX_SLIP && situation.is_in_psb &&
			!situation.in_guest;
	clock->was_set_back |= is_ahead;
	clock->now = is_ahead ? 0 : clock->now;
	set(clock, clock->last_tsc);
	if (is_ahead)
		trace_clock_resume(clock);
	if (situation.follows_cyc || is_ahead) {
		count_cycles_from_now(clock);
		clock->measured_pace = 0;
	}
}

static void take_tma(struct trace_clock *clock, const struct packet *packet, struct clock_situation situation)
{
	const struct pt_setup *setup = clock->setup;
	if (!setup->info.tsc_per_crystal_numerator || !setup->info.tsc_per_crystal_denominator)
		return;
	if (situation.is_tracing && !situation.is_in_psb)
		trace_clock_resume(clock);
	else
		estimate_cycles(clock, situation.is_tracing);
	uint64_t since_mtc = packet->detail + crystal_to_ticks(clock, packet->value % BIT(setup->mtc_shift));
	clock->crystal_origin = clock->last_tsc - since_mtc;
	clock->crystal_ticks = 0;
	clock->last_mtc = (uint8_t)(packet->value >> setup->mtc_shift);
	clock->has_crystal = clock->lacks_top_bits = clock->last_tsc >= since_mtc && clock->last_tsc;
}

static bool take_mtc(struct trace_clock *clock, uint8_t mtc, struct clock_situation situation)
{
	if (!clock->has_crystal)
		return false;
	set(clock, step_crystal(clock, mtc));
	estimate_cycles(clock, situation.is_tracing);
	if (situation.follows_cyc) {
		count_cycles_from_now(clock);
		clock->measured_pace = measure_pace(clock, *situation.ahead);
	}
	return true;
}

static bool take_cyc(struct trace_clock *clock, uint64_t cycles, bool is_tracing)
{
	clock->counts_cycles = clock->has_exact_cycles = true;
	clock->cycles_since += cycles;
	clock->cycles += is_tracing ? cycles : 0;
	double pace = clock->measured_pace > 0 ? clock->measured_pace : pace_at(clock, (uint8_t)clock->ratio);
	if (!clock->cycle_origin || pace <= 0)
		return false;
	/* A double would round a larger TSC by whole ticks, and since time never goes back, that adds up. */
	uint64_t rest = clock->cycle_origin % BIT(DBL_MANT_DIG);
	uint64_t time =
		clock->cycle_origin - rest + to_ticks((double)rest + (double)clock->cycles_since * pace);
	set(clock, tsc_is_possible(time, clock->reference) ? time : 0);
	return true;
}

static void take_cbr(struct trace_clock *clock, uint16_t ratio, bool is_tracing)
{
	bool changes = (uint8_t)ratio != (uint8_t)clock->ratio;
	clock->ratio = ratio;
	if (changes)
		count_cycles_from_now(clock);
	if (changes && is_tracing)
		trace_clock_resume(clock);
}

bool trace_clock_take(struct trace_clock *clock, const struct packet *packet,
		      struct clock_situation situation)
{
	switch (packet->kind) {
	case PACKET_CYC:
		return take_cyc(clock, packet->value, situation.is_tracing);
	case PACKET_MTC:
		return take_mtc(clock, (uint8_t)packet->value, situation);
	case PACKET_TSC:
		take_tsc(clock, packet->value, situation);
		return true;
	case PACKET_TMA:
		take_tma(clock, packet, situation);
		return false;
	default:
		take_cbr(clock, (uint16_t)packet->value, situation.is_tracing);
		return false;
	}
}

/* Two cycles for each instruction err on the late side, which is past the switch that let the code run. */
uint64_t trace_clock_estimate(const struct trace_clock *clock)
{
	uint64_t cycles = 2 * clock->instructions, nominal = clock->setup->nominal_ratio;
	uint8_t ratio = (uint8_t)clock->ratio;
	return clock->now ? clock->now + (ratio && nominal ? cycles * nominal / ratio : cycles) : 0;
}
