#include "perfdata/unread.h"

/* Ours are numbered downwards from that of the embedded symbols. */
#define FIRST_OWN_FEATURE 240

void unread_add_records(struct unread *unread, uint32_t type, uint64_t count)
{
	unread->records += count;
	size_t at = 0;
	while (at < unread->kind_count && unread->kinds[at].type != type)
		at++;
	if (at == UNREAD_KINDS)
		return;
	unread->kinds[at].type = type;
	unread->kinds[at].count += count;
	unread->kind_count = MAX(unread->kind_count, at + 1);
}

void unread_add(struct unread *sum, const struct unread *part)
{
	uint64_t records = sum->records + part->records;
	for (size_t i = 0; i < part->kind_count; i++)
		unread_add_records(sum, part->kinds[i].type, part->kinds[i].count);
	sum->records = records;
	sum->text += part->text;
}

const char *unread_type_name(uint32_t type)
{
	static const char *const names[RECORD_DEVICE_LIMIT - RECORD_DEVICE_KALLSYMS] = {
		"SIMPLEPERF_KALLSYMS",	"SIMPLEPERF_DSO",      "SIMPLEPERF_SYMBOL",    "SIMPLEPERF_SPLIT",
		"SIMPLEPERF_SPLIT_END", "SIMPLEPERF_EVENT_ID", "SIMPLEPERF_CALLCHAIN", "SIMPLEPERF_UNWINDING",
		"SIMPLEPERF_TRACING",	"SIMPLEPERF_DEBUG",
	};
	return type - RECORD_DEVICE_KALLSYMS < ARRAY_LEN(names) ? names[type - RECORD_DEVICE_KALLSYMS] : NULL;
}

size_t unread_list_features(const struct header *header, struct text *out)
{
	size_t count = 0;
	for (unsigned feature = FEATURE_KNOWN_LIMIT; feature < FEATURE_LIMIT; feature++) {
		bool is_of_device = feature == FEATURE_DEVICE_FILES || feature == FEATURE_DEVICE_FILES2 ||
				    feature == FEATURE_DEVICE_FACTS;
		if (header->features[feature].bytes &&
		    (feature < FIRST_OWN_FEATURE || feature > FEATURE_EMBEDDED_SYMBOLS) &&
		    !(is_of_device && header_is_of_simpleperf(header)))
			text_format(out, count++ ? ", %u" : "%u", feature);
	}
	return count;
}
