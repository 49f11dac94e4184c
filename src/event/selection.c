#include "event/selection.h"

struct wick_error *selection_resolve(const struct selection *selection, const struct event_scope *scope,
				     struct event_specs *specs)
{
	vec_each(selector, selection)
		TRY(event_specs_parse(specs, scope, selector->text));
	return NULL;
}
