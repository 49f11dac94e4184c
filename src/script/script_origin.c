#include "script/script_origin.h"

#include <time.h>

struct wick_error *origin_printer_start(struct origin_printer *printer, uint64_t fields)
{
	if (printer->style.since_first && printer->style.since_previous)
		return error_new("--reltime and --deltatime exclude each other");
	if (!(fields & FIELD_TOD))
		return NULL;
	vec_each(recording, &printer->session->recordings) {
		/* After the section's version and the clock's id: one moment, on both clocks. */
		struct cursor c = cursor_at(header_feature(recording->header, FEATURE_CLOCK_DATA), 8);
		uint64_t wall = cursor_u64(&c), own = cursor_u64(&c);
		if (c.failed)
			return error_new(
				"cannot print the field 'tod': %s was recorded without a clock (record -k)",
				recording->path);
		TRY_ALLOC(vec_push(&printer->wall_offsets, wall - own));
	}
	return NULL;
}

void origin_printer_release(struct origin_printer *printer)
{
	vec_release(&printer->wall_offsets);
	text_release(&printer->second_text);
}

void origin_render_second(struct origin_printer *printer, uint64_t second, struct text *out)
{
	printer->second = second;
	printer->second_text.len = 0;
	text_add_decimal(&printer->second_text, second, 5);
	out->failed |= printer->second_text.failed;
}

static void add_comm(const char *comm, bool is_narrow, bool has_chain, struct text *out)
{
	size_t size = strlen(comm), width = is_narrow ? 8 : has_chain ? 0 : 16;
	if (is_narrow && size > width)
		for (size = width; size && (comm[size] & 0xc0) == 0x80;)
			size--; /* not in the middle of a character */
	text_add_repeated(out, ' ', width - MIN(width, size));
	text_add(out, comm, size);
	text_add_char(out, ' ');
}

void origin_add_task(const struct origin_printer *printer, uint64_t fields, bool has_chain,
		     const struct task *task, struct text *out)
{
	if (fields & FIELD_MACHINE_PID && task->machine_pid)
		text_format(out, "VM:%5d ", task->machine_pid);
	if (fields & FIELD_VCPU && task->machine_pid)
		text_format(out, "VCPU:%03d ", task->vcpu);
	if (fields & FIELD_COMM)
		add_comm(task->comm, printer->style.is_narrow, has_chain, out);
	if (!(fields & (FIELD_PID | FIELD_TID)))
		return;
	text_add_signed(out, fields & FIELD_PID ? task->pid : task->tid, 7);
	if (fields & FIELD_PID && fields & FIELD_TID) {
		size_t end = out->len + 8;
		text_add_char(out, '/');
		text_add_signed(out, task->tid, 0);
		text_add_repeated(out, ' ', end - MIN(end, out->len));
	}
	text_add_char(out, ' ');
}

/* One bit has a meaning of its own in each of these records. */
static const char *letters_of(uint32_t type, uint16_t misc)
{
	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		return misc & PERF_RECORD_MISC_MMAP_DATA ? "M" : "";
	if (type == PERF_RECORD_COMM)
		return misc & PERF_RECORD_MISC_COMM_EXEC ? "E" : "";
	if ((type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	    misc & PERF_RECORD_MISC_SWITCH_OUT)
		return misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
	return "";
}

static void add_misc(struct moment moment, struct text *out)
{
	static const char *const modes[] = { "", "K", "U", "H", "G", "g", "", "" };
	const char *mode = modes[moment.misc & PERF_RECORD_MISC_CPUMODE_MASK];
	const char *letters = letters_of(moment.type, moment.misc);
	text_add_string(out, mode);
	text_add_string(out, letters);
	text_add_repeated(out, ' ', 6 - strlen(mode) - strlen(letters));
}

static void add_time_of_day(struct origin_printer *printer, uint64_t time, struct text *out)
{
	time += printer->wall_offsets.items[printer->session->current];
	if (!*printer->date || printer->dated_second != time / NS_PER_SECOND) {
		printer->dated_second = time / NS_PER_SECOND;
		struct tm parts;
		if (localtime_r(&(time_t){ (time_t)printer->dated_second }, &parts))
			strftime(printer->date, sizeof(printer->date), "%F %T", &parts);
	}
	text_add_string(out, printer->date);
	origin_add_fraction(time, printer->style.nanoseconds, out);
	text_add_char(out, ' ');
}

/* Records that are not in order, such as those of a further recording, may precede the reference. */
static void add_relative_time(struct origin_printer *printer, uint64_t time, struct text *out)
{
	uint64_t reference = printer->reference && time ? printer->reference : time;
	if (time && (!printer->reference || printer->style.since_previous))
		printer->reference = time;
	if (time >= reference) {
		origin_add_time(printer, time - reference, out);
		return;
	}
	uint64_t seconds = (reference - time) / NS_PER_SECOND;
	if (seconds)
		text_add_signed(out, -(int64_t)seconds, 5);
	else
		text_add_string(out, "   -0");
	origin_add_fraction(reference - time, printer->style.nanoseconds, out);
	text_add_string(out, ": ");
}

void origin_add_styled(struct origin_printer *printer, uint64_t fields, struct moment moment,
		       struct text *out)
{
	const struct origin_style *style = &printer->style;
	if (fields & FIELD_CPU && style->is_narrow) {
		text_add_signed(out, moment.cpu, 3);
		text_add_char(out, ' ');
	} else if (fields & FIELD_CPU) {
		origin_add_cpu(moment.cpu, out);
	}
	if (fields & FIELD_MISC)
		add_misc(moment, out);
	/* An event that a pipe declares late may have a field that no other has. */
	if (fields & FIELD_TOD && printer->wall_offsets.len)
		add_time_of_day(printer, moment.time, out);
	if (fields & FIELD_TIME && (style->since_first || style->since_previous))
		add_relative_time(printer, moment.time, out);
	else if (fields & FIELD_TIME)
		origin_add_time(printer, moment.time, out);
}
