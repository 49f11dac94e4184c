/* A plug-in that prints every field of every sample and every function's answer, a line for each. */
#include <perf/perf_dlfilter.h>
#include <stdio.h>
#include <stdlib.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

static const char *or_none(const char *text)
{
	return text ? text : "(none)";
}

static void tell_bytes(const char *name, const void *bytes, long size)
{
	printf(" %s=%s%ld:", name, bytes ? "" : "(none)", size);
	for (long i = 0; bytes && i < size; i++)
		printf("%02x", ((const unsigned char *)bytes)[i]);
}

static void tell_place(const char *name, const struct perf_dlfilter_al *al)
{
	printf("%s:", name);
	if (al) {
		printf(" size=%u addr=%llx sym=%s symoff=%x sym_start=%llx sym_end=%llx binding=%u", al->size,
		       al->addr, or_none(al->sym), al->symoff, al->sym_start, al->sym_end, al->sym_binding);
		printf(" dso=%s 64=%u kernel=%u filtered=%d comm=%s", or_none(al->dso), al->is_64_bit,
		       al->is_kernel_ip, !!al->filtered, or_none(al->comm));
		tell_bytes("buildid", al->buildid, al->buildid_size);
	}
	putchar('\n');
}

static void tell_address(const char *name, __u64 address, void *ctx)
{
	struct perf_dlfilter_al al = { .size = sizeof(al) };
	tell_place(name, perf_dlfilter_fns.resolve_address(ctx, address, &al) ? NULL : &al);
	if (perf_dlfilter_fns.al_cleanup)
		perf_dlfilter_fns.al_cleanup(ctx, &al);
	__u8 code[8];
	printf("code:");
	tell_bytes("bytes", code, perf_dlfilter_fns.object_code(ctx, address, code, sizeof(code)));
	putchar('\n');
}

#define TELL(field) printf(" " #field "=%llx", (unsigned long long)s->field)

static void tell_sample(const struct perf_dlfilter_sample *s)
{
	printf("sample: event=%s", s->event);
	TELL(size), TELL(ins_lat), TELL(p_stage_cyc), TELL(ip), TELL(pid), TELL(tid), TELL(time), TELL(addr);
	TELL(id), TELL(stream_id), TELL(period), TELL(weight), TELL(transaction), TELL(insn_cnt),
		TELL(cyc_cnt);
	TELL(cpu), TELL(flags), TELL(data_src), TELL(phys_addr), TELL(data_page_size), TELL(code_page_size);
	TELL(cgroup), TELL(cpumode), TELL(addr_correlates_sym), TELL(misc), TELL(machine_pid), TELL(vcpu);
	tell_bytes("raw", s->raw_data, s->raw_size);
	tell_bytes("brstack", s->brstack, (long)(s->brstack_nr * sizeof(*s->brstack)));
	tell_bytes("chain", s->raw_callchain, (long)(s->raw_callchain_nr * sizeof(*s->raw_callchain)));
	putchar('\n');
}

/* The arguments are further addresses to ask about. */
static void tell_answers(const struct perf_dlfilter_sample *sample, void *ctx)
{
	tell_place("ip", perf_dlfilter_fns.resolve_ip(ctx));
	tell_place("addr", perf_dlfilter_fns.resolve_addr(ctx));
	int count = -1;
	char **arguments = perf_dlfilter_fns.args(ctx, &count);
	for (int i = 0; i < count; i++)
		tell_address("given", strtoull(arguments[i], NULL, 0), ctx);
	if (sample)
		tell_address("at_ip", sample->ip, ctx);
	for (__u64 i = 0; sample && i < sample->raw_callchain_nr && i < 4; i++)
		if (sample->raw_callchain[i] < (__u64)PERF_CONTEXT_MAX)
			tell_address("caller", sample->raw_callchain[i], ctx);
	__u32 size = 0, line = 0;
	const __u8 *instruction = perf_dlfilter_fns.insn(ctx, &size);
	const char *file = perf_dlfilter_fns.srcline(ctx, &line);
	const struct perf_event_attr *attr = perf_dlfilter_fns.attr(ctx);
	printf("rest: arguments=%d srcline=%s:%u", count, or_none(file), line);
	tell_bytes("insn", instruction, size);
	tell_bytes("attr", attr, PERF_ATTR_SIZE_VER7);
	putchar('\n');
}

int start(void **data, void *ctx)
{
	(void)data;
	tell_answers(NULL, ctx);
	return 0;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	(void)data;
	tell_sample(sample);
	tell_answers(sample, ctx);
	return 1;
}

int stop(void *data, void *ctx)
{
	return start(&data, ctx);
}
