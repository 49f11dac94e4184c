#include "stat/figures.h"

#include <strings.h>

#include "base/text.h"

static const struct figure figures[] = {
	{ "cs_per_second", "Default", "context-switches", FIGURE_CLOCK, 1e9, "cs/sec" },
	{ "migrations_per_second", "Default", "cpu-migrations", FIGURE_CLOCK, 1e9, "migrations/sec" },
	{ "page_faults_per_second", "Default", "page-faults", FIGURE_CLOCK, 1e9, "faults/sec" },
	{ "CPUs_utilized", "Default", FIGURE_CLOCK, FIGURE_DURATION, 1, "CPUs" },
	{ "branch_miss_rate", "Default", "branch-misses", "branches", 100, "%", 5 },
	{ "branch_frequency", "Default", "branches", FIGURE_CLOCK, 1e3, "M/sec" },
	{ "cycles_frequency", "Default", "cpu-cycles", FIGURE_CLOCK, 1, "GHz" },
	{ "insn_per_cycle", "Default", "instructions", "cpu-cycles", 1, "instructions", 1, true },
	{ "frontend_cycles_idle", "Default", "stalled-cycles-frontend", "cpu-cycles", 1, NULL, 0.1 },
	{ "backend_cycles_idle", "Default", "stalled-cycles-backend", "cpu-cycles", 1, NULL, 0.2 },
	{ "l1d_miss_rate", "Default2", "L1-dcache-load-misses", "L1-dcache-loads", 100, "%", 5 },
	{ "llc_miss_rate", "Default2", "LLC-load-misses", "LLC-loads", 100, "%", 5 },
	{ "l1i_miss_rate", "Default3", "L1-icache-load-misses", "L1-icache-loads", 100, "%", 5 },
	{ "dtlb_miss_rate", "Default3", "dTLB-load-misses", "dTLB-loads", 100, "%", 5 },
	{ "itlb_miss_rate", "Default3", "iTLB-load-misses", "iTLB-loads", 100, "%", 5 },
	{ "l1_prefetch_miss_rate", "Default4", "L1-dcache-prefetch-misses", "L1-dcache-prefetches", 100, "%",
	  5 },
};

static bool has(const struct figure_list *list, const struct figure *figure)
{
	vec_each(listed, list)
		if (*listed == figure)
			return true;
	return false;
}

static struct wick_error *refuse(const char *name)
{
	AUTO(text_release) struct text known = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(figures); i++)
		text_format(&known, " %s", figures[i].name);
	return error_new("the metric '%s' is not supported, nor is any vendor's; there are only%s", name,
			 text_string(&known));
}

struct wick_error *figures_add(struct figure_list *list, const char *name)
{
	bool is_known = false;
	for (const struct figure *figure = figures; figure < figures + ARRAY_LEN(figures); figure++) {
		if (strcasecmp(name, figure->name) != 0 && strcasecmp(name, figure->set) != 0)
			continue;
		is_known = true;
		TRY_ALLOC(has(list, figure) || vec_push(list, figure));
	}
	return is_known ? NULL : refuse(name);
}

const char *figures_at_detail(unsigned detail)
{
	static const char *const sets[] = { "Default", "Default2", "Default3", "Default4" };
	return detail < ARRAY_LEN(sets) ? sets[detail] : NULL;
}
