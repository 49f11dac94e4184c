#include "dlfilter/fields.h"

#include "perfdata/branch.h"

#define SAME_FLAG(ours, theirs) _Static_assert((int)FLOW_##ours == (int)PERF_DLFILTER_FLAG_##theirs, #ours)
SAME_FLAG(BRANCH, BRANCH);
SAME_FLAG(CALL, CALL);
SAME_FLAG(RETURN, RETURN);
SAME_FLAG(CONDITIONAL, CONDITIONAL);
SAME_FLAG(SYSTEM_CALL, SYSCALLRET);
SAME_FLAG(ASYNCHRONOUS, ASYNC);
SAME_FLAG(INTERRUPT, INTERRUPT);
SAME_FLAG(ABORT, TX_ABORT);
SAME_FLAG(TRACE_BEGIN, TRACE_BEGIN);
SAME_FLAG(TRACE_END, TRACE_END);
SAME_FLAG(IN_TRANSACTION, IN_TX);
SAME_FLAG(VM_ENTRY, VMENTRY);
SAME_FLAG(VM_EXIT, VMEXIT);

#define NO_DATA_SOURCE                                                                                       \
	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(LOCK, NA) |           \
	 PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

void sample_fields_release(struct sample_fields *fields)
{
	vec_release(&fields->chain);
	vec_release(&fields->branches);
}

/* Of page faults, and of every branch. perf tests one bit of the number of the latter, and so must we. */
static bool has_nameable_address(const struct event_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_ADDR))
		return false;
	if (attr->type == PERF_TYPE_HARDWARE)
		return attr->config & PERF_COUNT_HW_BRANCH_INSTRUCTIONS && attr->period == 1;
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_PAGE_FAULTS || attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* A record that reads a group stands for a sample of each member. */
static uint64_t id_of(const struct sample *sample, const struct sample_head *head)
{
	const struct event_attr *attr = &sample->layout->attr;
	struct counter_reader reader = counter_reader_over(head->read, attr->read_format);
	for (struct counter counter; attr->sample_type & PERF_SAMPLE_READ && counter_next(&reader, &counter);)
		vec_each(id, &sample->event->ids)
			if (*id == counter.id)
				return *id;
	return attr->sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ? head->id : UINT64_MAX;
}

static struct cursor chain_of(const struct batch *batch, const struct sample *sample,
			      const struct sample_head *head)
{
	uint32_t at = sample_details(batch, sample)->chain_at;
	if (!at)
		return head->chain;
	struct cursor field = cursor_over(batch->raw.data + at, batch->raw.len - at, false);
	uint64_t count = cursor_u64(&field);
	return cursor_split(&field, count, sizeof(uint64_t));
}

/* An empty list that was recorded is not NULL, so each has room for one more. */
static bool copy_chain(struct sample_fields *fields, struct cursor entries)
{
	size_t count = cursor_left(&entries) / sizeof(uint64_t);
	if (!vec_reserve(&fields->chain, count + 1))
		return false;
	for (size_t i = 0; i < count; i++)
		fields->chain.items[i] = cursor_u64(&entries);
	fields->shown.raw_callchain = fields->chain.items;
	fields->shown.raw_callchain_nr = count;
	return true;
}

static bool copy_branches(struct sample_fields *fields, struct cursor entries)
{
	size_t count = cursor_left(&entries) / sizeof(struct perf_branch_entry);
	if (!vec_reserve(&fields->branches, count + 1))
		return false;
	for (size_t i = 0; i < count; i++)
		fields->branches.items[i] = branch_take_native(&entries);
	fields->shown.brstack = fields->branches.items;
	fields->shown.brstack_nr = count;
	return true;
}

static void take_tail(struct perf_dlfilter_sample *shown, uint64_t type, const struct sample_tail *tail)
{
	shown->weight = tail->weight;
	shown->ins_lat = tail->weight2;
	shown->p_stage_cyc = tail->weight3;
	shown->transaction = tail->transaction;
	shown->data_src = type & PERF_SAMPLE_DATA_SRC ? tail->data_src : NO_DATA_SOURCE;
	shown->phys_addr = tail->phys_addr;
	shown->data_page_size = tail->data_page_size;
	shown->code_page_size = tail->code_page_size;
	shown->cgroup = tail->cgroup;
	shown->raw_size = (uint32_t)cursor_left(&tail->raw);
	shown->raw_data = tail->raw.pos;
}

/* perf gives the samples that it makes of a trace other values than recorded ones where there are none. */
static void take_flow(struct perf_dlfilter_sample *shown, uint64_t type, const struct sample_flow *flow)
{
	shown->time = type & PERF_SAMPLE_TIME ? shown->time : 0;
	shown->addr = shown->addr ? shown->addr : flow->target;
	shown->stream_id = shown->id;
	shown->data_src = type & PERF_SAMPLE_DATA_SRC ? shown->data_src : 0;
	shown->misc = 0;
	shown->vcpu = shown->machine_pid ? shown->vcpu : 0;
	shown->flags = flow->flags;
	shown->insn_cnt = flow->instructions;
	shown->cyc_cnt = flow->cycles;
}

struct wick_error *sample_fields_fill(struct sample_fields *fields, const struct catalog *catalog,
				      const struct batch *batch, const struct sample *sample)
{
	const struct event_attr *attr = &sample->layout->attr;
	uint64_t type = attr->sample_type;
	struct record record = sample_record(batch, sample);
	struct sample_head head;
	struct sample_tail tail;
	if (!sample_decode_head(attr, &record, &head) || !sample_decode_tail(attr, head.rest, &tail))
		return error_new("it is damaged: a sample is too short for its fields");
	const struct task *task = catalog_task(catalog, sample->task);
	fields->event = type & PERF_SAMPLE_READ ? sample->event : sample->layout;
	fields->shown = (struct perf_dlfilter_sample){
		.size = sizeof(fields->shown),
		.ip = sample->address,
		.pid = task->pid,
		.tid = task->tid,
		.time = type & PERF_SAMPLE_TIME ? sample->time : UINT64_MAX,
		.addr = head.addr,
		.id = id_of(sample, &head),
		.stream_id = type & PERF_SAMPLE_STREAM_ID ? head.stream_id : UINT64_MAX,
		.period = sample->period,
		.cpu = sample->cpu,
		.cpumode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK,
		.addr_correlates_sym = has_nameable_address(&fields->event->attr),
		.misc = sample->misc,
		.event = sample->event->name,
		.machine_pid = task->machine_pid,
		.vcpu = task->vcpu,
	};
	take_tail(&fields->shown, type, &tail);
	if (sample->flow)
		take_flow(&fields->shown, type, sample_flow(batch, sample));
	TRY_ALLOC(!(type & PERF_SAMPLE_CALLCHAIN) || copy_chain(fields, chain_of(batch, sample, &head)));
	TRY_ALLOC(!(type & PERF_SAMPLE_BRANCH_STACK) || copy_branches(fields, tail.branches));
	return NULL;
}
