#include "kernel/tracing_section.h"

#include <inttypes.h>

#include "kernel/host.h"
#include "perfdata/encode.h"

#define UNKNOWN_SYSTEM "unknown"
#define UNKNOWN_EVENT "tracepoint_%" PRIu64
/* Samples do not lie in such pages, but perf wants their layout. */
#define USUAL_PAGE                                                                                           \
	"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"                                           \
	"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"                                          \
	"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"                                           \
	"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n"

void tracepoint_choice_release(struct tracepoint_choice *choice)
{
	string_list_release(&choice->names);
	vec_release(&choice->unknown);
}

void unknown_tracepoint_add_name(struct text *out, uint64_t id)
{
	text_format(out, UNKNOWN_SYSTEM ":" UNKNOWN_EVENT, id);
}

static void put_string(struct text *out, const char *string)
{
	text_add(out, string, strlen(string) + 1);
}

static void put_file(struct text *out, const struct text *file)
{
	put_u64(out, file->len);
	text_add(out, file->data, file->len);
	out->failed |= file->failed;
}

static struct wick_error *put_named_file(struct text *out, const struct tracefs *tracefs, const char *name,
					 const char *stand_in)
{
	AUTO(text_release) struct text file = { 0 };
	text_add_string(&file, tracefs ? "" : stand_in);
	int code = tracefs ? host_read(&file, SIZE_MAX, tracefs->folder, "events/%s", name) : 0;
	if (code)
		return error_from_errno(code, "cannot read %s/events/%s", tracefs->folder, name);
	put_string(out, name);
	put_file(out, &file);
	return NULL;
}

/* A system's name may come more than once. */
static void begin_system(struct text *out, const char *tracepoint)
{
	text_add(out, tracepoint, strcspn(tracepoint, ":"));
	text_add_char(out, '\0');
	put_u32(out, 1);
}

static void put_unknown(struct text *out, uint64_t id)
{
	AUTO(text_release) struct text format = { 0 };
	text_format(&format,
		    "name: " UNKNOWN_EVENT "\nID: %" PRIu64 "\nformat:\n"
		    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		    "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n\nprint fmt: \"\"\n",
		    id, id);
	begin_system(out, UNKNOWN_SYSTEM);
	put_file(out, &format);
}

/* The formats of ftrace's own events stand apart from those of the systems. */
static struct wick_error *put_formats(struct text *out, const struct tracepoint_choice *choice,
				      bool of_systems)
{
	size_t count = of_systems ? choice->unknown.len : 0;
	vec_each(name, &choice->names.strings)
		count += starts_with(*name, "ftrace:") != of_systems;
	put_u32(out, (uint32_t)count);
	vec_each(name, &choice->names.strings) {
		if (starts_with(*name, "ftrace:") == of_systems)
			continue;
		AUTO(text_release) struct text format = { 0 };
		TRY(tracefs_read(choice->tracefs, *name, "format", &format));
		if (of_systems)
			begin_system(out, *name);
		put_file(out, &format);
	}
	for (size_t i = 0; of_systems && i < choice->unknown.len; i++)
		put_unknown(out, choice->unknown.items[i]);
	return NULL;
}

struct wick_error *tracing_section_put(struct text *out, const struct tracepoint_choice *choice)
{
	const struct tracefs *tracefs = choice->tracefs;
	text_add_string(out, "\x17\x08\x44tracing");
	put_string(out, "0.6");
	text_add(out, (uint8_t[]){ HOST_BIG_ENDIAN != out->swap, sizeof(long) }, 2);
	put_u32(out, (uint32_t)sysconf(_SC_PAGESIZE));
	TRY(put_named_file(out, tracefs, "header_page", USUAL_PAGE));
	TRY(put_named_file(out, tracefs, "header_event", "\n"));
	TRY(put_formats(out, choice, false));
	TRY(put_formats(out, choice, true));
	put_u32(out, 0); /* no kallsyms */
	AUTO(text_release) struct text strings = { 0 };
	if (tracefs && host_read(&strings, SIZE_MAX, tracefs->folder, "printk_formats"))
		strings.len = 0;
	put_u32(out, (uint32_t)strings.len);
	text_add(out, strings.data, strings.len);
	put_u64(out, 0); /* no names of tasks, which COMM records give */
	TRY_ALLOC(!out->failed);
	return NULL;
}
