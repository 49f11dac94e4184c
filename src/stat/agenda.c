#include "stat/agenda.h"

#include "event/tool_events.h"
#include "kernel/counts.h"
#include "kernel/tasks.h"
#include "stat/cgroups.h"

struct wishes {
	VEC(struct purpose) purposes; /* one for each name in the list */
	struct text list;
	const char *clock;
};

static void wishes_release(struct wishes *wishes)
{
	vec_release(&wishes->purposes);
	text_release(&wishes->list);
}

static const char *real_name(const struct wishes *wishes, const char *event)
{
	return strcmp(event, FIGURE_CLOCK) ? event : wishes->clock;
}

static struct purpose find_wish(const struct wishes *wishes, const char *name)
{
	vec_each(purpose, &wishes->purposes)
		if (!strcmp(real_name(wishes, purpose->event), name))
			return *purpose;
	return (struct purpose){ 0 };
}

/* An event is counted once, however many figures need it, so that fewer must take turns. */
static bool wish_for(struct wishes *wishes, const char *event, const struct figure *figure,
		     bool is_dispensable)
{
	if (!event || find_wish(wishes, real_name(wishes, event)).event)
		return true;
	text_format(&wishes->list, "%s%s", wishes->list.len ? "," : "", real_name(wishes, event));
	/* As in perf, one line shows that the machine has no hardware counters. */
	is_dispensable &= strcmp(event, "cpu-cycles") != 0;
	return !wishes->list.failed &&
	       vec_push(&wishes->purposes, (struct purpose){ event, figure, is_dispensable });
}

static bool has_own_figure(const struct figure_list *figures, const char *event)
{
	vec_each(figure, figures)
		if (event && !strcmp((*figure)->event, event))
			return true;
	return false;
}

static struct wick_error *make_wishes(struct wishes *wishes, const struct stat_options *options)
{
	AUTO(vec_drop) struct figure_list figures = { 0 };
	vec_each(name, &options->figures.strings)
		TRY(figures_add(&figures, *name));
	size_t named = figures.len;
	bool has_defaults = !named && !options->selection.len && !options->counts_nothing;
	for (unsigned detail = !has_defaults; detail <= options->detail && figures_at_detail(detail);
	     detail++)
		TRY(figures_add(&figures, figures_at_detail(detail)));
	for (size_t i = 0; i < figures.len; i++) {
		const struct figure *figure = figures.items[i];
		TRY_ALLOC(wish_for(wishes, figure->event, figure, i >= named));
		if (!has_own_figure(&figures, figure->divisor))
			TRY_ALLOC(wish_for(wishes, figure->divisor, NULL, i >= named));
	}
	return NULL;
}

static struct wick_error *add_events(struct agenda *agenda, const struct stat_options *options,
				     struct wishes *wishes, const char *cgroup)
{
	struct event_specs *specs = &agenda->specs;
	size_t first = specs->len;
	TRY(selection_resolve(&options->selection, &options->scope, specs));
	TRY(event_specs_refuse_traces(specs));
	size_t first_wished = specs->len;
	if (wishes->list.len)
		TRY(event_specs_parse(specs, &options->scope, text_string(&wishes->list)));
	for (size_t i = first; i < specs->len; i++) {
		struct event_spec *spec = &specs->items[i];
		const char *name = spec->origin_name ? spec->origin_name : spec->name;
		TRY_ALLOC(vec_push(&agenda->purposes,
				   i < first_wished ? (struct purpose){ 0 } : find_wish(wishes, name)));
		if (cgroup)
			TRY(event_spec_set(&spec->cgroup, cgroup));
	}
	return NULL;
}

/* A command says only how long to count if no event can follow it. */
static bool is_all_uncore(const struct event_specs *specs)
{
	bool has_uncore = false;
	vec_each(spec, specs) {
		if (!spec->is_uncore && !(event_is_tool(spec) && spec->attr.config == TOOL_DURATION))
			return false;
		has_uncore |= spec->is_uncore;
	}
	return has_uncore;
}

struct wick_error *agenda_choose_events(struct agenda *agenda, const struct stat_options *options)
{
	TRY(stat_options_check(options));
	agenda->kind = options->each_cgroup ? TARGET_CPUS : target_kind_of(&options->target);
	agenda->has_cgroups = options->each_cgroup || options->target.cgroups.len;
	bool watches_cpus = agenda->kind == TARGET_CPUS && options->layout.grouping != BY_THREAD;
	AUTO(wishes_release) struct wishes wishes = { .clock = watches_cpus ? "cpu-clock" : FIGURE_CLOCK };
	TRY(make_wishes(&wishes, options));
	AUTO(string_list_release) struct string_list cgroups = { 0 };
	if (options->each_cgroup)
		TRY(cgroups_match(options->scope.kernel, options->each_cgroup, &cgroups));
	else
		TRY(add_events(agenda, options, &wishes, NULL));
	vec_each(cgroup, &cgroups.strings)
		TRY(add_events(agenda, options, &wishes, *cgroup));
	TRY(target_confine(&options->target, &agenda->specs));
	if (agenda->kind == TARGET_COMMAND && is_all_uncore(&agenda->specs))
		agenda->kind = TARGET_CPUS;
	if (options->layout.grouping >= BY_CPU && agenda->kind != TARGET_CPUS)
		return error_new(
			"counts for each CPU, core, cache, cluster, die, socket or node need -a or -C");
	return NULL;
}

static struct wick_error *add_all_threads(const struct kernel *kernel, struct number_list *threads)
{
	AUTO(vec_drop) struct number_list pids = { 0 };
	int code = tasks_list_processes(kernel, &pids);
	if (code)
		return error_from_errno(code, "cannot list the processes");
	vec_each(pid, &pids)
		(void)!tasks_list_threads(kernel, *pid, threads); /* it may have ended */
	number_list_sort(threads);
	return NULL;
}

static struct wick_error *find_target(struct agenda *agenda, const struct stat_options *options)
{
	struct event_target *target = &agenda->target;
	const struct kernel *kernel = options->scope.kernel;
	struct wick_error *error = target_choose(&options->target, kernel, target);
	if (error)
		return options->target.cpus.len
			       ? error_wrap(error, "No supported events found. Cannot follow -C")
			       : error;
	if (agenda->kind == TARGET_CPUS && options->layout.grouping == BY_THREAD)
		TRY(add_all_threads(kernel, &target->threads));
	/* Only a whole process's times take in the threads and children that it starts later. */
	if (!options->target.tids.len && !options->target.no_inherit && options->layout.grouping != BY_THREAD)
		vec_each(pid, &options->target.pids)
			TRY_ALLOC(vec_push(&agenda->processes, *pid));
	bool follows_threads = agenda->kind == TARGET_COMMAND || target->threads.len;
	if (follows_threads || target->sampled_cpus.len)
		target->cpus.len = 0;
	TRY_ALLOC(!follows_threads || vec_push(&target->cpus, ANY_CPU));
	vec_each(cpu, &target->sampled_cpus)
		TRY_ALLOC(vec_push(&target->cpus, *cpu));
	return NULL;
}

/* The kernel is never asked for a tool event, so the next member leads in its place. */
static void set_aside(struct event_spec *tool)
{
	tool->is_missing = true;
	if (!tool->members)
		return;
	tool[1].is_member = false;
	tool[1].members = tool->members - 1;
	tool[1].is_weak = tool->is_weak;
	tool->members = 0;
}

static struct wick_error *set_levels(struct event_spec *spec, const struct stat_options *options)
{
	if (!options->only_user && !options->only_kernel)
		return NULL;
	if (spec->attr.flags & (options->only_user ? ATTR_EXCLUDE_USER : ATTR_EXCLUDE_KERNEL))
		return error_new("%s leaves out all that %s keeps", spec->name,
				 options->only_user ? "--all-user" : "--all-kernel");
	spec->attr.flags &= ~(ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER);
	spec->attr.flags |= options->only_user ? ATTR_EXCLUDE_KERNEL : ATTR_EXCLUDE_USER;
	spec->states_levels = true;
	return NULL;
}

struct wick_error *agenda_aim(struct agenda *agenda, const struct stat_options *options)
{
	TRY(find_target(agenda, options));
	bool starts_at_exec = agenda->kind == TARGET_COMMAND && !options->delay;
	vec_each(spec, &agenda->specs) {
		struct event_attr *attr = &spec->attr;
		if (event_is_tool(spec))
			set_aside(spec);
		spec->is_optional = true;
		attr->period = 0;
		attr->sample_type = PERF_SAMPLE_IDENTIFIER;
		attr->flags &= ~(ATTR_FREQ | ATTR_INHERIT);
		bool inherits =
			spec->terms.given & TERM_INHERIT ? spec->terms.inherit : !options->target.no_inherit;
		attr->flags |= inherits ? ATTR_INHERIT : 0;
		if (!spec->is_member)
			attr->flags |= ATTR_DISABLED |
				       (starts_at_exec && !spec->is_uncore ? ATTR_ENABLE_ON_EXEC : 0);
		TRY(set_levels(spec, options));
		if (attr_is_clock(attr) && !spec->unit) {
			spec->scale = 1e-6;
			TRY(event_spec_set(&spec->unit, "msec"));
		}
	}
	counts_prepare(&agenda->specs);
	return NULL;
}

void agenda_release(struct agenda *agenda)
{
	event_specs_release(&agenda->specs);
	vec_release(&agenda->purposes);
	event_target_release(&agenda->target);
	vec_release(&agenda->processes);
}
