#include "session/health_unread.h"

#include <inttypes.h>

#include "perfdata/sample.h"
#include "perfdata/simpleperf.h"

#define FOREIGN "they are a vendor's, or need a newer perfwick"

static void examine_records(const struct unread *unread, struct diagnosis *diagnosis)
{
	AUTO(text_release) struct text types = { 0 };
	uint64_t unknown = unread->records, of_developers = 0;
	for (const struct unread_kind *kind = unread->kinds; kind < unread->kinds + unread->kind_count;
	     kind++) {
		if (!unread_type_name(kind->type)) {
			text_format(&types, types.len ? ", %u" : "%u", kind->type);
			continue;
		}
		unknown -= kind->count;
		of_developers += simpleperf_type_is_read(kind->type) ? 0 : kind->count;
	}
	if (unknown)
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_FAULT, .remedy = FOREIGN },
			      "%" PRIu64 " records of unknown types were skipped (%s%s)", unknown,
			      text_string(&types),
			      unread->kind_count == UNREAD_KINDS ? " and maybe more" : "");
	if (of_developers)
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_REMARK },
			      "%" PRIu64 " records that serve to debug simpleperf were skipped",
			      of_developers);
}

static void examine_stream(const struct unread *unread, struct diagnosis *diagnosis)
{
	examine_records(unread, diagnosis);
	if (unread->text)
		diagnosis_add(diagnosis,
			      (struct symptom){
				      GRAVITY_FAULT,
				      .remedy = "keep the recorder's messages out of its pipe (no 2>&1)" },
			      "%" PRIu64 " %s skipped", unread->text,
			      unread->text == 1 ? "byte of text among the records was"
						: "bytes of text among the records were");
}

void health_tell_unread(const struct unread *unread, const struct notifier *notifier)
{
	AUTO(diagnosis_release) struct diagnosis diagnosis = { 0 };
	examine_stream(unread, &diagnosis);
	diagnosis_tell(&diagnosis, NULL, notifier);
}

void health_examine_unread(const struct header *header, struct diagnosis *diagnosis)
{
	examine_stream(header->unread, diagnosis);
	const struct symptom remark = { GRAVITY_REMARK, .remedy = FOREIGN };
	AUTO(text_release) struct text features = { 0 };
	if (unread_list_features(header, &features))
		diagnosis_add(diagnosis, remark, "unknown features in the header were skipped (%s)",
			      text_string(&features));
	if (header->has_newer_attrs)
		diagnosis_add(diagnosis, remark, "its events have settings that this version does not know");
	uint64_t fields = header_sample_types(header) & ~KNOWN_SAMPLE_FIELDS;
	if (fields)
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_FAULT, .remedy = FOREIGN },
			      "unknown fields at the end of its samples were skipped (sample_type %#" PRIx64
			      ")",
			      fields);
}
