#include "dlfilter/plugin.h"

#include "dlfilter/answers.h"
#include "dlfilter/library.h"

struct plugin {
	struct screen screen;
	const char *name;
	struct library library;
	struct answers answers;
	void *data; /* the plug-in's own */
	bool is_started;
};

/* Many a plug-in returns -1 for any failure, which is then not meant as EPERM. */
static struct wick_error *failure(const struct plugin *plugin, const char *function, int result)
{
	const char *meaning = result < -1 && result > -4096 ? strerrordesc_np(-result) : NULL;
	return error_new("the plug-in %s has failed: %s returned %d%s%s", plugin->name, function, result,
			 meaning ? ", " : "", meaning ? meaning : "");
}

static struct wick_error *start_plugin(struct screen *screen, struct session *session)
{
	struct plugin *plugin = (struct plugin *)screen;
	struct answers *answers = &plugin->answers;
	TRY(answers_prepare(answers, session));
	plugin->is_started = true;
	int result = plugin->library.start ? plugin->library.start(&plugin->data, answers) : 0;
	return result ? failure(plugin, "start", result) : NULL;
}

static struct wick_error *judge(struct screen *screen, enum screen_stage stage, const struct batch *batch,
				const struct sample *sample, bool *keeps)
{
	struct plugin *plugin = (struct plugin *)screen;
	struct answers *answers = &plugin->answers;
	bool is_early = stage == SCREEN_EARLY;
	__typeof__(filter_event) *filter = is_early ? plugin->library.filter_early : plugin->library.filter;
	*keeps = true;
	if (!filter)
		return NULL;
	TRY(answers_begin(answers, batch, sample));
	int result = filter(plugin->data, &answers->fields.shown, answers);
	TRY(answers_end(answers));
	*keeps = !result;
	return result < 0 ? failure(plugin, is_early ? "filter_event_early" : "filter_event", result) : NULL;
}

/* perf pays no heed to the result, so a plug-in that works there may return anything. */
static void stop_plugin(struct screen *screen)
{
	struct plugin *plugin = (struct plugin *)screen;
	struct answers *answers = &plugin->answers;
	int result =
		plugin->is_started && plugin->library.stop ? plugin->library.stop(plugin->data, answers) : 0;
	struct wick_error *error = result < 0 ? failure(plugin, "stop", result) : NULL;
	if (error)
		notify(&answers->session->options->notifier, "%s", error_message(error));
	error_free(error);
	answers_release(answers);
}

struct wick_error *plugin_load(const struct plugin_options *options, struct plugin **out)
{
	AUTO(plugin_drop) struct plugin *plugin = malloc(sizeof(*plugin));
	TRY_ALLOC(plugin);
	*plugin = (struct plugin){ { start_plugin, judge, stop_plugin },
				   options->name,
				   .answers = { options->arguments.items, (int)options->arguments.len } };
	TRY(library_load(&plugin->library, options->name, &options->folders));
	library_offer(&plugin->library, &answer_functions);
	*out = MOVE(plugin);
	return NULL;
}

void plugin_free(struct plugin *plugin)
{
	if (plugin)
		library_release(&plugin->library);
	free(plugin);
}

struct screen *plugin_screen(struct plugin *plugin)
{
	return &plugin->screen;
}
