#include "pt/itrace.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum {
	DEFAULT_PERIOD = 100000,
	DEFAULT_CHAIN_DEPTH = 16,
	DEFAULT_BRANCH_DEPTH = 64,
	MAX_DEPTH = 1024,
	RARE_KINDS = ITRACE_TRANSACTIONS | ITRACE_PTWRITES | ITRACE_POWER | ITRACE_PEBS | ITRACE_INTERRUPTS |
		     ITRACE_ERRORS,
	PERIODIC_KINDS = ITRACE_INSTRUCTIONS | ITRACE_CYCLES,
};

struct letters {
	const char *text, *next;
	struct itrace_options *options;
};

static struct wick_error *at(const struct letters *letters, const char *place, struct wick_error *error)
{
	return error_point_at(error, letters->text, (size_t)(place - letters->text), 1);
}

static void skip_separators(struct letters *letters)
{
	letters->next += strspn(letters->next, " ,");
}

static bool sees_number(struct letters *letters)
{
	skip_separators(letters);
	return isdigit((unsigned char)*letters->next);
}

static struct wick_error *take_number(struct letters *letters, uint64_t *number)
{
	if (!sees_number(letters))
		return at(letters, letters->next, error_new("a number is missing"));
	char *end;
	errno = 0;
	*number = strtoull(letters->next, &end, 10);
	if (errno)
		return at(letters, letters->next, error_new("the number is too large"));
	letters->next = end;
	return NULL;
}

static struct wick_error *take_period(struct letters *letters)
{
	static const struct {
		const char *name;
		enum period_unit unit;
		uint64_t factor;
	} units[] = { { "i", PERIOD_INSTRUCTIONS, 1 },
		      { "t", PERIOD_TICKS, 1 },
		      { "ms", PERIOD_NANOSECONDS, 1000000 },
		      { "us", PERIOD_NANOSECONDS, 1000 },
		      { "ns", PERIOD_NANOSECONDS, 1 } };
	struct itrace_options *options = letters->options;
	if (!sees_number(letters))
		return NULL;
	const char *start = letters->next;
	TRY(take_number(letters, &options->period));
	options->unit = PERIOD_NANOSECONDS;
	skip_separators(letters);
	for (size_t i = 0; i < ARRAY_LEN(units); i++) {
		if (strncmp(letters->next, units[i].name, strlen(units[i].name)) != 0)
			continue;
		letters->next += strlen(units[i].name);
		options->unit = units[i].unit;
		return __builtin_mul_overflow(options->period, units[i].factor, &options->period)
			       ? at(letters, start, error_new("the period is too long"))
			       : NULL;
	}
	return *letters->next ? at(letters, letters->next, error_new("a period is in i, t, ms, us or ns"))
			      : NULL;
}

static struct wick_error *take_depth(struct letters *letters, uint64_t depth, uint32_t *out)
{
	if (sees_number(letters)) {
		const char *start = letters->next;
		TRY(take_number(letters, &depth));
		if (!depth || depth > MAX_DEPTH)
			return at(letters, start, error_new("a depth is from 1 to %d", MAX_DEPTH));
	}
	*out = (uint32_t)depth;
	return NULL;
}

static struct wick_error *take_error_flags(struct letters *letters)
{
	for (const char *sign = letters->next; *sign == '+' || *sign == '-'; sign = letters->next += 2) {
		if (sign[1] != 'o' && sign[1] != 'l')
			return at(letters, sign + 1, error_new("the errors to choose from are o and l"));
		*(sign[1] == 'o' ? &letters->options->hides_overflows : &letters->options->hides_losses) =
			*sign == '-';
	}
	return NULL;
}

static struct wick_error *take_letter(struct letters *letters)
{
	static const unsigned kinds[128] = {
		['i'] = ITRACE_INSTRUCTIONS, ['y'] = ITRACE_CYCLES,   ['b'] = ITRACE_BRANCHES,
		['c'] = ITRACE_BRANCHES,     ['r'] = ITRACE_BRANCHES, ['x'] = ITRACE_TRANSACTIONS,
		['w'] = ITRACE_PTWRITES,     ['p'] = ITRACE_POWER,    ['o'] = ITRACE_PEBS,
		['I'] = ITRACE_INTERRUPTS,   ['e'] = ITRACE_ERRORS,
	};
	struct itrace_options *options = letters->options;
	const char *place = letters->next++;
	unsigned char letter = (unsigned char)*place;
	unsigned kind = letter < ARRAY_LEN(kinds) ? kinds[letter] : 0;
	options->kinds |= kind;
	options->only_calls |= letter == 'c';
	options->only_returns |= letter == 'r';
	options->quickness += letter == 'q';
	options->approximates_ipc |= letter == 'A';
	options->ignores_time |= letter == 'Z';
	if (kind & PERIODIC_KINDS)
		return take_period(letters);
	if (letter == 'e')
		return take_error_flags(letters);
	if (letter == 'g')
		return take_depth(letters, DEFAULT_CHAIN_DEPTH, &options->chain_depth);
	if (letter == 'l')
		return take_depth(letters, DEFAULT_BRANCH_DEPTH, &options->branch_depth);
	if (letter == 's')
		return take_number(letters, &options->skipped);
	if (kind || strchr("qAZ ,", letter))
		return NULL;
	return at(
		letters, place,
		strchr("dGLfmMtaT", letter)
			? error_new("perf's letter '%c' is not supported", letter)
			: error_new("the letters are i, y, b, c, r, x, w, p, o, I, e, g, l, s, q, A and Z"));
}

struct wick_error *itrace_options_parse(struct itrace_options *options, const char *text)
{
	if (!options->is_given)
		*options = (struct itrace_options){ options->fallback, .is_given = true,
						    .period = DEFAULT_PERIOD };
	if (!text) {
		bool is_script = options->fallback == ITRACE_FOR_SCRIPT;
		options->kinds |= RARE_KINDS | ITRACE_BRANCHES | (is_script ? 0 : PERIODIC_KINDS);
		options->only_calls |= is_script;
		return NULL;
	}
	for (struct letters letters = { text, text, options }; *letters.next;)
		TRY(take_letter(&letters));
	return NULL;
}

struct itrace_options itrace_options_settled(const struct itrace_options *options)
{
	struct itrace_options settled = { options->fallback, .kinds = RARE_KINDS, .period = DEFAULT_PERIOD };
	if (options->is_given)
		return *options;
	switch (options->fallback) {
	case ITRACE_FOR_PROFILE:
		settled.kinds |= PERIODIC_KINDS;
		settled.chain_depth = DEFAULT_CHAIN_DEPTH;
		break;
	case ITRACE_FOR_SCRIPT:
		settled.kinds |= ITRACE_BRANCHES;
		settled.only_calls = true;
		break;
	case ITRACE_FOR_INJECT:
		settled.kinds |= ITRACE_BRANCHES | PERIODIC_KINDS;
		break;
	case ITRACE_FOR_SPANS:
		settled.kinds = ITRACE_BRANCHES | ITRACE_PTWRITES | ITRACE_ERRORS;
		break;
	case ITRACE_UNDECODED:
		settled.kinds = 0;
	}
	return settled;
}
