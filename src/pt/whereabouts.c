#include "pt/walker_parts.h"

static void forget_code(struct walker *walker)
{
	walker->block = NULL;
	memset(walker->windows, 0, sizeof(walker->windows));
	for (size_t i = 0; i < RETURN_SLOTS; i++)
		walker->returns[i].call = NULL;
}

void walker_set_mode(struct walker *walker, uint8_t bits)
{
	if (bits != walker->bits)
		forget_code(walker);
	walker->bits = bits;
}

void walker_cross(struct walker *walker)
{
	if (walker->in_guest != walker->goes_to_guest)
		forget_code(walker);
	walker->in_guest = walker->goes_to_guest;
}

static const struct window *open_window(struct walker *walker)
{
	const struct decoding *decoding = walker->decoding;
	struct mapping mapping =
		timeline_find(decoding->timeline, &walker->view, walker->address, walker->in_guest);
	if (!mapping.module)
		return NULL;
	uint64_t offset = walker->address + mapping.bias;
	uint64_t before = MIN(walker->address - mapping.start, offset % REGION_LIMIT);
	uint64_t after =
		MIN(mapping.size - (walker->address - mapping.start), REGION_LIMIT - offset % REGION_LIMIT);
	struct region_key key = { mapping.module, offset - before, (uint32_t)(before + after), walker->bits };
	const struct region *region =
		block_cache_region(decoding->blocks, key, timeline_pokes(decoding->timeline, mapping.module));
	if (!region)
		return NULL;
	struct window *window = &walker->windows[walker->next_window++ % WINDOWS];
	*window = (struct window){ walker->address - before, key.size, region };
	return window;
}

const struct block *walker_look_up(struct walker *walker)
{
	const struct window *window = walker->windows;
	while (window < walker->windows + WINDOWS && walker->address - window->start >= window->size)
		window++;
	if (UNLIKELY(window == walker->windows + WINDOWS))
		window = open_window(walker);
	walker->faulty_region = window ? window->region : NULL;
	return window ? block_cache_find(walker->decoding->blocks, window->region,
					 (uint32_t)(walker->address - window->start))
		      : NULL;
}

bool walker_find_code(struct walker *walker)
{
	if (!walker->block)
		walker->block = walker_look_up(walker);
	if (UNLIKELY(walker->block && walker->block->kind == BLOCK_POKED)) {
		walker->faulty_region = walker->block->region;
		walker->block = block_cache_version(walker->decoding->blocks, walker->block, walker->time);
	}
	walker->fault = FAULT_NO_CODE;
	return walker->block;
}

bool walker_is_filtered_out(const struct walker *walker, uint64_t address)
{
	const struct decoding *decoding = walker->decoding;
	if (!decoding->filters->list.len)
		return false;
	struct mapping mapping = timeline_find(decoding->timeline, &walker->view, address, walker->in_guest);
	return mapping.module &&
	       address_filters_exclude(decoding->filters, mapping.module, address + mapping.bias);
}

static void look(struct walker *walker, bool waits)
{
	struct actors before = walker->view.actors;
	timeline_look(walker->decoding->timeline, &walker->view, MAX(walker->time, walker->view.time), waits);
	forget_code(walker);
	if (memcmp(&before, &walker->view.actors, sizeof(before)) != 0)
		walker_add_step(walker, (struct step){ STEP_ACTORS, .actors = walker->view.actors });
}

void walker_start(struct walker *walker, uint64_t time)
{
	const struct decoding *decoding = walker->decoding;
	walker->time = decoding->setup->is_timeless ? 0 : time;
	walker->may_be_exact = true;
	/* Only a record of the next thread tells whether an announced switch is still to come. */
	timeline_look(decoding->timeline, &walker->view, walker->time,
		      decoding->setup->info.switches == SWITCHES_OF_CPUS);
	walker_add_step(walker, (struct step){ STEP_MOMENT, .time = walker->time });
	walker_add_step(walker, (struct step){ STEP_ACTORS, .actors = walker->view.actors });
}

static void note_moment(struct walker *walker, bool is_estimate)
{
	struct trace_clock *clock = &walker->clock;
	struct step moment = { STEP_MOMENT,
			       .time = walker->time,
			       .cycles = clock->cycles,
			       .is_estimate = is_estimate,
			       .has_exact_cycles = clock->has_exact_cycles && walker->may_be_exact,
			       .counts_cycles = clock->counts_cycles };
	clock->has_exact_cycles = walker->is_time_due = false;
	/* Where nothing happens between two moments, the first says nothing. */
	struct step_list *out = walker->out;
	if (out->steps.len && vec_last(&out->steps)->kind == STEP_MOMENT &&
	    !walker->decoding->setup->wants_runs) {
		struct step *last = vec_last(&out->steps);
		moment.is_estimate |= last->is_estimate;
		*last = moment;
	} else {
		walker_add_step(walker, moment);
	}
}

/* What the wrong time has let pass is still to come. */
static void turn_back(struct walker *walker)
{
	struct viewpoint *view = &walker->view;
	walker->clock.was_set_back = false;
	*view = (struct viewpoint){ view->cpu, view->actors };
	walker->time = walker->clock.now;
	note_moment(walker, true);
}

/* An announced switch has happened by the time the kernel is left, even if it was not seen. */
static bool may_precede_switch(const struct walker *walker, const struct passage *passage, unsigned kinds)
{
	const struct decoding *decoding = walker->decoding;
	bool is_unbroken = !(passage->flags & FLOW_TRACE_BEGIN) && !(kinds & INCIDENT_FAULT);
	return decoding->sees_switches && is_unbroken &&
	       (passage->to ? passage->to : passage->from) >= decoding->setup->kernel_start;
}

static void note_time(struct walker *walker, const struct passage *passage, unsigned kinds)
{
	const struct pt_setup *setup = walker->decoding->setup;
	const struct trace_clock *clock = &walker->clock;
	bool is_from_user = passage->from && passage->from < setup->kernel_start;
	bool enters_user = passage->to && passage->to < setup->kernel_start && !is_from_user;
	bool is_estimate = !setup->is_timeless && clock->now && (enters_user || kinds & INCIDENT_FAULT);
	uint64_t known = kinds & INCIDENT_PSB && clock->last_tsc ? clock->last_tsc : clock->now;
	uint64_t time = is_estimate ? trace_clock_estimate(clock) : MAX(walker->time, known);
	if (setup->is_timeless)
		time = 0;
	if (time != walker->time || walker->is_time_due) {
		walker->time = time;
		note_moment(walker, is_estimate);
	}
}

bool walker_settle_time(struct walker *walker, const struct passage *passage, unsigned kinds)
{
	if (UNLIKELY(walker->clock.was_set_back) && !walker->decoding->setup->is_timeless)
		turn_back(walker);
	note_time(walker, passage, kinds);
	bool waits = may_precede_switch(walker, passage, kinds);
	if (LIKELY(walker->time < walker->view.until && (waits || !walker->view.has_shift_due)))
		return false;
	look(walker, waits);
	return true;
}

bool walker_switch_threads(struct walker *walker)
{
	uint64_t announced = walker->in_guest ? 0
					      : timeline_switch(walker->decoding->timeline, &walker->view,
								trace_clock_estimate(&walker->clock));
	if (!announced)
		return false;
	if (announced > walker->time) {
		walker->time = announced;
		walker_add_step(walker,
				(struct step){ STEP_MOMENT, .time = announced, .cycles = walker->clock.cycles,
					       .counts_cycles = walker->clock.counts_cycles });
	}
	look(walker, true);
	return true;
}

void walker_note_clock(struct walker *walker)
{
	if (walker->decoding->setup->period_ticks)
		walker_add_step(walker, (struct step){ STEP_CLOCK, .time = walker->clock.now });
}

void walker_note(struct walker *walker, const struct incident *incident)
{
	struct step_list *out = walker->out;
	walker_settle_time(walker, &incident->passage, incident->kinds);
	if (!vec_push(&out->incidents, *incident)) {
		out->failed = true;
		return;
	}
	struct incident *noted = vec_last(&out->incidents);
	noted->ratio = walker->clock.ratio;
	noted->passage.from_guest = walker->in_guest;
	if (incident->kinds & (INCIDENT_BRANCH | INCIDENT_INSTRUCTION))
		walker_cross(walker);
	noted->passage.to_guest = walker->in_guest;
	walker_add_step(walker, (struct step){ STEP_INCIDENT, .incident = out->incidents.len - 1 });
}
