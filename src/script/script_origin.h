/* How a line of `script` starts: who, where and when. */
#pragma once

#include "script/script_fields.h"
#include "session/session.h"

struct origin_style {
	bool nanoseconds;
	bool is_narrow;			  /* short names and CPUs */
	bool since_first, since_previous; /* times count from that line */
};

/* Zero it and set the first two fields. */
struct origin_printer {
	const struct session *session;
	struct origin_style style;
	uint64_t reference;	    /* the time that relative ones count from, or 0 */
	VEC(uint64_t) wall_offsets; /* by recording: a time plus this is the time of day */
	uint64_t second;	    /* the latest that was printed */
	struct text second_text;
	uint64_t dated_second;
	char date[64]; /* of that second, or empty */
};

/* Of a sample or another record. */
struct moment {
	uint64_t time;
	uint32_t type;
	int32_t cpu;
	uint16_t misc;
};

/* Call it before session_start, with all the fields that may be printed. */
MUST_CHECK struct wick_error *origin_printer_start(struct origin_printer *printer, uint64_t fields);
void origin_printer_release(struct origin_printer *printer);

/* The guest, the command and the ids. A command above a call chain is not aligned. */
void origin_add_task(const struct origin_printer *printer, uint64_t fields, bool has_chain,
		     const struct task *task, struct text *out);
/* The fields from the CPU to the time, in any style. */
void origin_add_styled(struct origin_printer *printer, uint64_t fields, struct moment moment,
		       struct text *out);

static ALWAYS_INLINE void origin_add_cpu(int32_t cpu, struct text *out)
{
	text_add_char(out, '[');
	if (LIKELY(cpu >= 0 && cpu < 1000))
		text_add_digits(out, (uint64_t)cpu, 3);
	else
		text_format(out, "%03d", cpu);
	text_add_string(out, "] ");
}

static ALWAYS_INLINE void origin_add_fraction(uint64_t time, bool nanoseconds, struct text *out)
{
	text_add_char(out, '.');
	text_add_digits(out, nanoseconds ? time % NS_PER_SECOND : time % NS_PER_SECOND / 1000,
			nanoseconds ? 9 : 6);
}

void origin_render_second(struct origin_printer *printer, uint64_t second, struct text *out);

static ALWAYS_INLINE void origin_add_time(struct origin_printer *printer, uint64_t time, struct text *out)
{
	if (UNLIKELY(time / NS_PER_SECOND != printer->second || !printer->second_text.len))
		origin_render_second(printer, time / NS_PER_SECOND, out);
	text_add(out, printer->second_text.data, printer->second_text.len);
	origin_add_fraction(time, printer->style.nanoseconds, out);
	text_add_string(out, ": ");
}

/* Whether those fields need no more than origin_add_cpu and origin_add_time. */
static inline bool origin_is_plain(const struct origin_style *style, uint64_t fields)
{
	return !(fields & (FIELD_MISC | FIELD_TOD)) && !style->is_narrow && !style->since_first &&
	       !style->since_previous;
}
