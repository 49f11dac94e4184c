#include "inject/repair.h"

#include <inttypes.h>

#include "inject/lost_formats.h"
#include "perfdata/encode.h"
#include "perfdata/sideband.h"

/* The index of ids shows the CPUs that were watched. Nothing tells of others, and no sample is from them. */
static struct wick_error *supply_cpus(const struct undecoded *source, struct header *header)
{
	uint32_t highest = 0, watched = 0;
	vec_each(record, &source->early) {
		struct cursor body = record_body(record);
		for (uint64_t count = record->type == RECORD_ID_INDEX ? cursor_u64(&body) : 0; count;
		     count--) {
			struct cursor entry =
				cursor_at(cursor_split(&body, 4, sizeof(uint64_t)), sizeof(uint64_t));
			uint64_t place = cursor_u64(&entry), cpu = cursor_u64(&entry);
			if (entry.failed || place > cpu || cpu > UINT16_MAX)
				return NULL;
			highest = MAX(highest, (uint32_t)cpu);
			watched = MAX(watched, (uint32_t)place + 1);
		}
	}
	AUTO(text_release) struct text section = { .swap = header->swap };
	put_u32(&section, highest + 1);
	put_u32(&section, watched);
	TRY_ALLOC(!section.failed);
	return watched ? header_set_feature(header, FEATURE_NRCPUS, section.data, section.len) : NULL;
}

static struct wick_error *supply_empty_name(struct header *header)
{
	AUTO(text_release) struct text section = { .swap = header->swap };
	put_counted(&section, "");
	TRY_ALLOC(!section.failed);
	return header_set_feature(header, FEATURE_HOSTNAME, section.data, section.len);
}

struct wick_error *repair_complete_header(const struct inject_options *options,
					  const struct undecoded *source, struct header *header)
{
	if (!header->features[FEATURE_NRCPUS].bytes)
		TRY(supply_cpus(source, header));
	/* In the other byte order, perf believes in no feature unless it finds this one. */
	if (!header->features[FEATURE_HOSTNAME].bytes)
		TRY(supply_empty_name(header));
	return lost_formats_supply(header, source, options->symbols.search.kernel, &options->notifier);
}

struct wick_error *repair_note_gaps(const struct undecoded *source, struct rewriter *rewriter)
{
	const struct header *header = reader_header(source->reader);
	const struct event *event = *header->events.items;
	uint64_t lost = reader_gaps(source->reader).records;
	if (!lost)
		return NULL;
	AUTO(text_release) struct text bytes = { .swap = header->swap };
	lost_samples_encode(&bytes, &event->attr, event->ids.len ? *event->ids.items : 0, lost,
			    MISC_LOST_TO_DAMAGE);
	TRY_ALLOC(!bytes.failed);
	struct record record = record_at((const uint8_t *)bytes.data, bytes.swap);
	return rewriter_add_in_order(rewriter, &record);
}

void repair_tell(const struct inject_options *options, const struct undecoded *source,
		 const struct rewrite_totals *totals, struct wick_error *damage)
{
	const struct notifier *notifier = &options->notifier;
	struct reader_gaps gaps = reader_gaps(source->reader);
	uint64_t left_out = totals->malformed + totals->health.orphans;
	if (gaps.count)
		notify(notifier,
		       "skipped %" PRIu64 " damaged bytes of %s in %" PRIu64 " place%s, from byte %" PRIu64
		       " on; the copy counts them as about %" PRIu64
		       " lost samples. If they held mappings, later samples may lack names or have earlier ones",
		       gaps.bytes, source->name, gaps.count, gaps.count > 1 ? "s" : "", gaps.first_offset,
		       gaps.records);
	if (left_out)
		notify(notifier, "left out %" PRIu64 " records whose contents are impossible", left_out);
	if (source->bad_features)
		notify(notifier, "left out %u sections of the description that are damaged, or may be",
		       source->bad_features);
	if (damage)
		notify(notifier, "%s", error_message(damage));
	else if (!gaps.count && !left_out && !source->bad_features)
		notify(notifier, "found nothing wrong with %s", source->name);
	error_free(damage);
	notify(notifier, "wrote %s%" PRIu64 " samples to %s", source->has_trace ? "a trace and " : "",
	       totals->health.samples, strcmp(options->output, "-") ? options->output : "standard output");
}
