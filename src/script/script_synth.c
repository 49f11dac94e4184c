#include "script/script_synth.h"

#include <inttypes.h>

#include "perfdata/aux.h"

enum {
	SYNTH_WIDTH = 34
};

static unsigned bits(uint64_t word, unsigned first, unsigned count)
{
	return (unsigned)(word >> first & (BIT(count) - 1));
}

/* A value that spells a word, with only zeros after it, is shown as that too. */
static void add_written(uint32_t head, struct cursor *c, struct text *out)
{
	uint64_t value = cursor_u64(c), rest = value;
	char word[sizeof(value) + 1] = "";
	for (size_t i = 0; (uint8_t)rest >= ' ' && (uint8_t)rest <= '~'; rest >>= 8)
		word[i++] = (char)rest;
	text_format(out, " IP: %u payload: %#" PRIx64 " %s ", bits(head, 0, 1), value, rest ? "" : word);
}

static void add_wait(uint64_t value, struct text *out)
{
	text_format(out, " hints: %#x extensions: %#x ", bits(value, 0, 8), bits(value, 32, 2));
}

static void add_power_entry(uint64_t value, struct text *out)
{
	text_format(out, " hw: %u cstate: %u sub-cstate: %u ", bits(value, 7, 1), bits(value, 12, 4),
		    bits(value, 8, 4));
}

static void add_power_exit(uint64_t value, struct text *out)
{
	text_format(out, " deepest cstate: %u last cstate: %u wake reason: %#x ", bits(value, 0, 4),
		    bits(value, 4, 4), bits(value, 8, 4));
}

static void add_clock_ratio(uint32_t head, uint32_t kilohertz, struct text *out)
{
	unsigned ratio = bits(head, 0, 8), nominal = bits(head, 16, 8);
	text_format(out, " cbr: %2u freq: %4u MHz ", ratio, (kilohertz + 500) / 1000);
	if (nominal)
		text_format(out, "(%3u%%) ", (1000 * ratio / nominal + 5) / 10);
}

static void add_flow_event(uint32_t head, struct cursor *c, struct text *out)
{
	static const char *const events[32] = { [1] = "INTR",  "IRET",	   "SMI",	   "RSM",
						"SIPI",	       "INIT",	   "VMENTRY",	   "VMEXIT",
						"VMEXIT_INTR", "SHUTDOWN", [12] = "UINTR", "UIRET" };
	static const char *const data[64] = { "PFA", "VMXQ", "VMXR" };
	unsigned type = bits(head, 0, 5);
	if (events[type])
		text_format(out, " cfe: %s", events[type]);
	else
		text_format(out, " cfe: %u", type);
	text_format(out, " IP: %u vector: %u", bits(head, 7, 1), bits(head, 8, 8));
	for (unsigned count = bits(head, 16, 16); count && !c->failed; count--) {
		type = bits(cursor_u64(c), 0, 6);
		if (data[type])
			text_format(out, " %s", data[type]);
		else
			text_format(out, " EVD_%u", type);
		text_format(out, ": %#" PRIx64, cursor_u64(c));
	}
}

static void add_payload(uint64_t kind, uint32_t head, struct cursor *c, struct text *out)
{
	switch (kind) {
	case SYNTH_PTWRITE:
		add_written(head, c, out);
		break;
	case SYNTH_MWAIT:
		add_wait(cursor_u64(c), out);
		break;
	case SYNTH_POWER_ENTRY:
		add_power_entry(cursor_u64(c), out);
		break;
	case SYNTH_EXECUTION_STOP:
		text_format(out, " IP: %u ", bits(head, 0, 1));
		break;
	case SYNTH_POWER_EXIT:
		add_power_exit(cursor_u64(c), out);
		break;
	case SYNTH_CLOCK_RATIO:
		add_clock_ratio(head, cursor_u32(c), out);
		break;
	case SYNTH_PSB:
		text_format(out, " psb offs: %#" PRIx64, cursor_u64(c));
		break;
	case SYNTH_FLOW_EVENT:
		add_flow_event(head, c, out);
		break;
	default:
		text_format(out, " IFLAG: %s %s branch", head & 1 ? "0->1" : "1->0",
			    head & 2 ? "via" : "non");
	}
}

bool script_add_synth(uint64_t kind, struct cursor raw, struct text *out)
{
	if (kind > SYNTH_INTERRUPT_FLAG)
		return true;
	size_t start = out->len;
	uint32_t head = cursor_u32(&raw);
	add_payload(kind, head, &raw, out);
	text_add_repeated(out, ' ', SYNTH_WIDTH - MIN(SYNTH_WIDTH, out->len - start));
	if (raw.failed)
		out->len = start;
	return !raw.failed;
}
