#include "script/script_head.h"

void rendered_tasks_release(struct rendered_tasks *tasks)
{
	vec_release(&tasks->by_task);
	arena_release(&tasks->texts);
}

void line_head_start(struct line_head *head, const char *event, int width)
{
	head->is_plain = origin_is_plain(&head->origins->style, head->fields);
	text_format(&head->event, "%*s: ", width, event);
	line_head_set_period(head, 0, &head->event);
}

void line_head_set_period(struct line_head *head, uint64_t period, struct text *out)
{
	head->period = period;
	head->ending.len = 0;
	if (head->fields & FIELD_PERIOD) {
		text_add_decimal(&head->ending, period, 10);
		text_add_char(&head->ending, ' ');
	}
	if (head->fields & FIELD_EVENT)
		text_add(&head->ending, head->event.data, head->event.len);
	out->failed |= head->ending.failed;
}

void line_head_release(struct line_head *head)
{
	text_release(&head->event);
	text_release(&head->ending);
	text_release(&head->latest_text);
}

void line_head_render_task(struct line_head *head, uint32_t task, struct text *out)
{
	size_t start = out->len;
	origin_add_task(head->origins, head->fields, head->has_chains,
			catalog_task(head->origins->session->catalog, task), out);
	size_t size = out->len - start;
	out->failed |= !vec_cover(&head->tasks->by_task, task);
	if (!out->failed)
		head->tasks->by_task.items[task] = (struct rendered_task){
			size ? arena_copy(&head->tasks->texts, out->data + start, size) : "", size
		};
}

void line_head_renew(struct line_head *head, const struct sample *sample, struct text *out)
{
	size_t start = out->len;
	line_head_add(head, sample, out);
	/* Other styles depend on the lines before, or on more of the sample. */
	if (!sample->flow || !head->is_plain || out->len == start)
		return;
	head->latest = *sample;
	head->latest_text.len = 0;
	text_add(&head->latest_text, out->data + start, out->len - start);
	out->failed |= head->latest_text.failed;
}
