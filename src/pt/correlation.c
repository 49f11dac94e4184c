#include "pt/correlation.h"

#include <inttypes.h>

#include "base/idmap.h"
#include "pt/correlation_stamps.h"

/* Timestamps are not written in quite the order in which they are taken. In ticks of the counter. */
#define DISORDER ((int64_t)1 << 20)
/* A guest whose counter started at 0 is behind its host by at least this, which is a second or two. */
#define BOOT_TIME ((int64_t)1 << 32)

/* What is known of one VMCS. */
struct guest {
	uint64_t vmcs;
	uint64_t given, measured;
	uint64_t readings;	       /* of the offset, from the crystal clock */
	uint64_t lead;		       /* by how many of those `measured` is ahead in the vote */
	uint64_t confirming, agreeing; /* those that fit it, and those that fit the offset in use */
	uint64_t stamps, misplaced;    /* the latter come to lie where no time of the host's can */
};

struct judge {
	const struct stored_trace *trace;
	const struct correlation_options *options;
	int64_t tolerance;
	struct stamps stamps;
	VEC(struct guest) guests;
	struct idmap guest_by_vmcs; /* to index + 1 */
	struct guest spare;	    /* stands in when memory has run out */
	bool failed;
};

static void judge_release(struct judge *judge)
{
	vec_release(&judge->stamps.list);
	vec_release(&judge->guests);
	idmap_release(&judge->guest_by_vmcs);
}

void correlation_release(struct correlation *correlation)
{
	vec_release(&correlation->measured);
	vec_release(&correlation->edits);
}

/* A TSC packet has 56 bits, so that is all that counts of any time or offset. */
static int64_t distance(uint64_t from, uint64_t to)
{
	return (int64_t)((to - from) << 8) >> 8;
}

static bool agree(const struct judge *judge, uint64_t a, uint64_t b)
{
	return llabs(distance(a, b)) <= judge->tolerance;
}

static uint64_t offset_of(const struct guest *guest)
{
	return guest->given ? guest->given : guest->measured;
}

/* It lives until the next call. */
static struct guest *guest_of(struct judge *judge, uint64_t vmcs)
{
	uint32_t id = idmap_get(&judge->guest_by_vmcs, vmcs);
	if (id)
		return &judge->guests.items[id - 1];
	struct guest guest = { vmcs, judge->options->usual_offset };
	vec_each(given, &judge->options->offsets)
		if (given->vmcs == vmcs)
			guest.given = given->offset;
	judge->failed |= !vec_push(&judge->guests, guest) ||
			 !idmap_put(&judge->guest_by_vmcs, vmcs, (uint32_t)judge->guests.len);
	return judge->failed ? &judge->spare : vec_last(&judge->guests);
}

/* Only the host can start a trace, so a guest's PSB is never the first after a pause. */
static bool is_linked(const struct stamp *stamp)
{
	return stamp->is_pebs || stamp->link == LINK_WHOLE ||
	       (stamp->link == LINK_UNLESS_RESTARTED && stamp->realm == REALM_GUEST);
}

static bool is_anchor(const struct stamp *stamp)
{
	return stamp->realm == REALM_HOST && stamp->has_crystal;
}

typedef void reading_taker(const struct judge *judge, struct guest *guest, uint64_t offset);

/* Takes stamps through which the crystal clock can be followed. */
static void read_run(struct judge *judge, const struct stamp *start, const struct stamp *end,
		     reading_taker *take)
{
	const struct stamp *anchor = start;
	while (anchor < end && !is_anchor(anchor))
		anchor++;
	for (const struct stamp *stamp = start; anchor < end && stamp < end; stamp++) {
		if (is_anchor(stamp))
			anchor = stamp;
		uint64_t host_time = anchor->value + (stamp->crystal - anchor->crystal);
		if (stamp->realm == REALM_GUEST && stamp->is_in_psb && stamp->has_crystal)
			take(judge, guest_of(judge, stamp->vmcs),
			     (uint64_t)distance(host_time, stamp->value));
	}
}

/* Tells each offset that the crystal clock shows. */
static void read_crystal(struct judge *judge, reading_taker *take)
{
	const struct stamp *stamps = judge->stamps.list.items;
	for (size_t start = 0, end = 1; start < judge->stamps.list.len; start = end++) {
		while (end < judge->stamps.list.len && is_linked(&stamps[end]))
			end++;
		read_run(judge, stamps + start, stamps + end, take);
	}
}

/* Boyer and Moore's vote: a reading across MTCs that were dropped unnoticed must not decide. */
static void vote(const struct judge *judge, struct guest *guest, uint64_t offset)
{
	guest->readings++;
	if (!guest->lead)
		guest->measured = agree(judge, offset, 0) ? 0 : offset;
	if (agree(judge, offset, guest->measured))
		guest->lead++;
	else
		guest->lead--;
}

static void count_agreement(const struct judge *judge, struct guest *guest, uint64_t offset)
{
	guest->confirming += agree(judge, offset, guest->measured);
	guest->agreeing += agree(judge, offset, offset_of(guest));
}

/* Where the host's time must be at some place in a trace. */
struct window {
	const struct stamp *before; /* the latest TSC packet that is understood, or NULL */
	uint64_t earliest;	    /* its time */
	uint64_t latest;	    /* when the piece was copied, or 0 */
};

static bool window_holds(const struct window *window, uint64_t time)
{
	return (!window->before || distance(window->earliest, time) >= -DISORDER) &&
	       (!window->latest || distance(time, window->latest) >= -DISORDER);
}

/* For a stamp whose realm the trace does not tell. */
static bool seems_of_guest(const struct judge *judge, const struct window *window, const struct stamp *stamp,
			   uint64_t offset)
{
	const struct stamp *before = window->before;
	uint64_t corrected = stamp->value - offset;
	if (!window_holds(window, stamp->value))
		return true;
	if (!window_holds(window, corrected))
		return false;
	if (!before)
		return window->latest && distance(stamp->value, corrected) > BOOT_TIME;
	uint64_t expected = window->earliest + (stamp->crystal - before->crystal);
	return stamp->has_crystal && before->has_crystal && agree(judge, corrected, expected) &&
	       !agree(judge, stamp->value, expected);
}

/* Returns the host's time. */
static uint64_t correct(struct judge *judge, const struct window *window, const struct stamp *stamp,
			struct correlation *out)
{
	if (stamp->realm == REALM_HOST)
		return stamp->value;
	struct guest *guest = guest_of(judge, stamp->vmcs);
	if (stamp->realm == REALM_UNKNOWN && !seems_of_guest(judge, window, stamp, offset_of(guest)))
		return stamp->value;
	/* A PEBS record has all 64 bits. */
	uint64_t time = window->latest + (uint64_t)distance(window->latest, stamp->value - offset_of(guest));
	/* The buffer ran full in a guest, and the host has started the trace again. */
	if (!stamp->is_in_psb && window->before && !window_holds(window, time) &&
	    window_holds(window, stamp->value))
		return stamp->value;
	guest->stamps++;
	guest->misplaced += !window_holds(window, time);
	judge->failed |= offset_of(guest) && !stamp_edit(judge->trace, stamp, time, out);
	return time;
}

static void correct_all(struct judge *judge, struct correlation *out)
{
	struct window window = { 0 };
	vec_each(stamp, &judge->stamps.list) {
		if (stamp->is_first)
			window.before = NULL;
		window.latest = judge->trace->pieces.items[stamp->piece].record.reference;
		uint64_t time = correct(judge, &window, stamp, out);
		if (!stamp->is_pebs && (stamp->realm == REALM_HOST || window_holds(&window, time)))
			window = (struct window){ stamp, time };
	}
	judge->failed |= !vec_sort_by_key(&out->edits);
}

static bool is_majority(uint64_t part, uint64_t whole)
{
	return part > whole / 2;
}

static struct wick_error *check_offset(const struct guest *guest)
{
	if (!guest->given && !guest->readings)
		return error_new(
			"the trace does not show the TSC offset; give it, as in --vm-time-correlation=OFFSET");
	if (guest->readings && !is_majority(guest->agreeing, guest->readings)) {
		if (!is_majority(guest->confirming, guest->readings))
			return error_new(
				"no one TSC offset fits the crystal clock; the guest's TSC must be neither set nor scaled while it is traced");
		return error_new("the crystal clock shows a TSC offset of %#" PRIx64 ", not %#" PRIx64,
				 guest->measured, guest->given);
	}
	if (is_majority(guest->misplaced, guest->stamps))
		return error_new("with a TSC offset of %#" PRIx64
				 ", the guest's timestamps lie outside the recording",
				 offset_of(guest));
	return NULL;
}

static struct wick_error *check_guests(const struct judge *judge)
{
	bool has_stamps = false, has_readings = false, has_offsets = false;
	vec_each(guest, &judge->guests) {
		has_stamps |= guest->stamps;
		has_readings |= guest->readings;
		has_offsets |= guest->measured;
	}
	if (!has_stamps && !judge->stamps.has_guest)
		return error_new("no guest runs in its trace");
	if (has_readings && !has_offsets)
		return error_new(
			"its guests' timestamps are the host's already: it has been corrected, or needs no correction");
	vec_each(guest, &judge->guests) {
		struct wick_error *error = guest->stamps ? check_offset(guest) : NULL;
		if (error)
			return guest->vmcs ? error_wrap(error, "VMCS %#" PRIx64, guest->vmcs)
					   : error_wrap(error, "a guest whose VMCS is not named");
	}
	return NULL;
}

static void tell_doubts(const struct judge *judge, const struct notifier *notifier, bool has_edits)
{
	vec_each(guest, &judge->guests) {
		uint64_t misfits = MAX(guest->readings - guest->agreeing, guest->misplaced);
		if (misfits)
			notify(notifier,
			       "%" PRIu64 " of the %" PRIu64 " timestamps of VMCS %#" PRIx64
			       " do not fit its TSC offset, which may have changed",
			       misfits, guest->stamps, guest->vmcs);
	}
	vec_each(given, &judge->options->offsets)
		if (!idmap_get(&judge->guest_by_vmcs, given->vmcs))
			notify(notifier, "the trace has no timestamp of VMCS %#" PRIx64, given->vmcs);
	if (judge->stamps.bad_packets)
		notify(notifier,
		       "no timestamp is corrected between a bad packet and the next PSB; the trace has %" PRIu64,
		       judge->stamps.bad_packets);
	if (!has_edits)
		notify(notifier, "no timestamp in the trace is a guest's, so there is nothing to correct");
}

static struct wick_error *check_clocks(const struct stored_trace *trace)
{
	const struct pt_info *info = &trace->info;
	if (!(trace->config & info->tsc_mask))
		return error_new("its trace has no timestamps (tsc=0), and so needs no correction");
	if (!(trace->config & info->mtc_mask))
		return error_new(
			"its trace has no MTC packets, by which offsets are found; record with mtc=1");
	if (!info->tsc_per_crystal_denominator || !info->tsc_per_crystal_numerator ||
	    (info->tsc_per_crystal_numerator | info->tsc_per_crystal_denominator) > UINT32_MAX)
		return error_new("it does not tell the rate of the crystal clock");
	return NULL;
}

struct wick_error *correlation_find(struct stored_trace *trace, const struct correlation_options *options,
				    const struct notifier *notifier, struct correlation *out)
{
	TRY(check_clocks(trace));
	uint64_t crystal_tick =
		trace->info.tsc_per_crystal_numerator / trace->info.tsc_per_crystal_denominator;
	AUTO(judge_release) struct judge judge = { trace, options, 2 * ((int64_t)crystal_tick + 1) };
	TRY_ALLOC(stamps_collect(trace, &judge.stamps));
	read_crystal(&judge, vote);
	read_crystal(&judge, count_agreement);
	correct_all(&judge, out);
	vec_each(guest, &judge.guests)
		if (!guest->given && guest->measured && is_majority(guest->agreeing, guest->readings))
			TRY_ALLOC(vec_push(&out->measured,
					   (struct tsc_offset){ guest->vmcs, guest->measured }));
	TRY_ALLOC(!judge.failed);
	TRY(check_guests(&judge));
	tell_doubts(&judge, notifier, out->edits.len);
	return NULL;
}
