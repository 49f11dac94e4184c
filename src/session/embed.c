#include "session/embed.h"

#include "embedded/section.h"
#include "perfdata/amend.h"
#include "session/session.h"
#include "symbol/harvest.h"
#include "unwind/rules.h"

/* Only samples with registers are unwound by their reader, or have a caller in the link register. */
static bool needs_rules(const struct header *header, const struct arch *arch)
{
	uint64_t types = header_sample_types(header);
	return arch && types & PERF_SAMPLE_REGS_USER &&
	       (types & PERF_SAMPLE_STACK_USER || arch->link_register != NO_REGISTER);
}

static void harvest_rules(struct session *session, unsigned word_size)
{
	AUTO(rule_book_release)
	struct rule_book book = { arch_under(header_machine(session->header), word_size), session->catalog,
				  session->options->symbols.search };
	if (needs_rules(session->header, book.arch))
		rule_book_harvest(&book, &session->embedded);
}

/* Every frame that any view can come upon is in the catalog afterwards. */
static struct wick_error *find_frames(struct session *session)
{
	uint64_t fields = header_sample_types(session->header);
	TRY(session_start(session, (struct session_needs){ .chains = true,
							   .raw = fields & PERF_SAMPLE_ADDR,
							   .branches = fields & PERF_SAMPLE_BRANCH_STACK,
							   .names = true,
							   .lines = true,
							   .all_inlines = true }));
	while (session_next(session))
		;
	return session_finish(session);
}

static void tell_names(struct session *session, const char *name, const struct notifier *notifier)
{
	if (!notifier->emit)
		return;
	for (uint32_t id = 1; id < session->catalog->frames.count; id++)
		sources_find_name(symbolizer_sources(session->symbolizer),
				  catalog_frame(session->catalog, id));
	health_examine_names(session->catalog, session->symbolizer, &session->frame_counts, NULL,
			     &session->diagnosis);
	diagnosis_tell(&session->diagnosis, name, notifier);
}

/* Tells too whether the recording has that very section already. */
static struct wick_error *make_section(const char *path, const char *name,
				       const struct symbol_options *options, const struct notifier *notifier,
				       struct text *out, bool *is_there)
{
	struct session_options reading = { .paths = { &path, 1, 1 }, .force = true, .symbols = *options };
	AUTO(session_drop) struct session *session = NULL;
	TRY(session_open(&reading, &session));
	struct cursor old = header_feature(session->header, FEATURE_EMBEDDED_SYMBOLS);
	if (embedded_is_newer(old))
		return error_new("it has symbols from a newer perfwick, which would be lost");
	TRY(find_frames(session));
	symbols_harvest(symbolizer_sources(session->symbolizer), &session->embedded);
	harvest_rules(session, 8);
	harvest_rules(session, 4);
	TRY(embedded_encode(&session->embedded, out));
	*is_there = cursor_left(&old) == out->len && !memcmp(old.pos, out->data, out->len);
	tell_names(session, name, notifier);
	return NULL;
}

static struct wick_error *embed(const char *path, const char *name, const struct symbol_options *options,
				const struct notifier *notifier)
{
	AUTO(text_release) struct text section = { 0 };
	bool is_there = false;
	struct wick_error *error = make_section(path, name, options, notifier, &section, &is_there);
	AUTO(text_release) struct text records = { 0 };
	text_format(&records, "%s/" FOLDER_RECORDS, path);
	const char *file = access(text_string(&records), F_OK) ? path : text_string(&records);
	if (!error && !is_there)
		error = amend_feature(file, FEATURE_EMBEDDED_SYMBOLS, section.data, section.len);
	return error ? error_wrap(error, "cannot embed symbols in %s, which is otherwise unharmed", name)
		     : NULL;
}

struct wick_error *embed_symbols(const char *path, const struct symbol_options *options,
				 const struct notifier *notifier)
{
	return embed(path, path, options, notifier);
}

struct wick_error *embed_symbols_aside(const struct output_file *file, const struct symbol_options *options,
				       const struct notifier *notifier)
{
	return embed(file->temporary, file->path, options, notifier);
}
