#include "inquirer.h"

#include "fuzz.h"

static void check_place(const struct perf_dlfilter_al *al)
{
	if (al->dso)
		require_printable(al->dso);
	if (al->sym)
		require_printable(al->sym);
	REQUIRE(!al->sym || (al->dso && al->symoff == (uint32_t)(al->addr - al->sym_start)));
}

static void ask_about(struct answers *answers, uint64_t address)
{
	struct perf_dlfilter_al al = { sizeof(al) };
	REQUIRE(!answer_functions.resolve_address(answers, address, &al));
	check_place(&al);
	uint8_t code[40];
	int32_t size = answer_functions.object_code(answers, address, code, sizeof(code));
	REQUIRE(size == -1 || (al.dso && size >= 0 && size <= (int32_t)sizeof(code)));
}

static struct wick_error *ask(struct screen *screen, enum screen_stage stage, const struct batch *batch,
			      const struct sample *sample, bool *keeps)
{
	struct answers *answers = &((struct inquirer *)screen)->answers;
	const struct perf_dlfilter_sample *shown = &answers->fields.shown;
	TRY(answers_begin(answers, batch, sample));
	check_place(answer_functions.resolve_ip(answers));
	REQUIRE(!answer_functions.resolve_addr(answers) == !shown->addr_correlates_sym);
	ask_about(answers, shown->ip);
	for (size_t i = 0; i < shown->raw_callchain_nr; i++)
		ask_about(answers, shown->raw_callchain[i]);
	for (size_t i = 0; i < shown->brstack_nr; i++)
		ask_about(answers, shown->brstack[i].to);
	uint32_t size, line;
	const uint8_t *instruction = answer_functions.insn(answers, &size);
	REQUIRE(!instruction == !size && size <= X86_MAX_SIZE);
	REQUIRE(answer_functions.srcline(answers, &line) || !line);
	REQUIRE(answer_functions.attr(answers)->size <= sizeof(answers->attr));
	*keeps = (shown->time + stage) % 7;
	return answers_end(answers);
}

static struct wick_error *begin(struct screen *screen, struct session *session)
{
	return answers_prepare(&((struct inquirer *)screen)->answers, session);
}

static void end(struct screen *screen)
{
	answers_release(&((struct inquirer *)screen)->answers);
}

struct inquirer inquirer_new(void)
{
	return (struct inquirer){ { begin, ask, end } };
}
