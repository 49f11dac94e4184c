#include "session/embed.h"

#include "embedded/row.h"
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

static void harvest_rules(struct session *session)
{
	const struct catalog *catalog = session->catalog;
	struct embedded *store = &session->embedded;
	AUTO(rule_book_release)
	struct rule_book book = { arch_of(header_machine(session->header)), catalog,
				  session->options->symbols.search };
	if (!needs_rules(session->header, book.arch))
		return;
	AUTO(text_release) struct text packed = { 0 };
	for (uint32_t id = 1; id < catalog->frames.count && !packed.failed; id++) {
		const struct frame *frame = catalog_frame(catalog, id);
		uint32_t module = embedded_find_module(store, catalog_module(catalog, frame->module));
		struct cfi_row row;
		if (!module || embedded_find_row(store, module, frame) ||
		    !rule_book_read_row(&book, frame, &row))
			continue;
		packed.len = 0;
		row_pack(&row, &packed);
		embedded_add_rule(store, module,
				  (struct embedded_rule){
					  frame_lookup_offset(frame),
					  embedded_intern(store, &store->rows, packed.data, packed.len) });
	}
	store->failed |= packed.failed;
}

/* Every frame that any view can come upon is in the catalog afterwards. */
static struct wick_error *find_frames(struct session *session)
{
	bool has_data_addresses = header_sample_types(session->header) & PERF_SAMPLE_ADDR;
	TRY(session_start(session, (struct session_needs){ .chains = true,
							   .raw = has_data_addresses,
							   .names = true,
							   .lines = true,
							   .all_inlines = true }));
	while (session_next(session))
		;
	return session_finish(session);
}

static void tell_names(struct session *session, const struct notifier *notifier)
{
	if (!notifier->emit)
		return;
	for (uint32_t id = 1; id < session->catalog->frames.count; id++)
		sources_find_name(symbolizer_sources(session->symbolizer),
				  catalog_frame(session->catalog, id));
	health_tell_names(session->catalog, session->symbolizer, &session->frame_counts, notifier);
}

struct wick_error *embed_make_section(const char *path, const struct symbol_options *options,
				      const struct notifier *notifier, struct text *out)
{
	struct session_options reading = { .paths = { &path, 1, 1 }, .force = true, .symbols = *options };
	AUTO(session_drop) struct session *session = NULL;
	TRY(session_open(&reading, &session));
	if (embedded_is_newer(header_feature(session->header, FEATURE_EMBEDDED_SYMBOLS)))
		return error_new("it has symbols from a newer perfwick, which would be lost");
	TRY(find_frames(session));
	symbols_harvest(symbolizer_sources(session->symbolizer), &session->embedded);
	harvest_rules(session);
	TRY(embedded_encode(&session->embedded, out));
	tell_names(session, notifier);
	return NULL;
}

struct wick_error *embed_symbols(const char *path, const struct symbol_options *options,
				 const struct notifier *notifier)
{
	AUTO(text_release) struct text section = { 0 };
	struct wick_error *error = embed_make_section(path, options, notifier, &section);
	if (!error)
		error = amend_feature(path, FEATURE_EMBEDDED_SYMBOLS, section.data, section.len);
	return error ? error_wrap(error, "cannot embed symbols in %s, which is otherwise unharmed", path)
		     : NULL;
}
