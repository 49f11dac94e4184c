#include "cli/outputs.h"

struct wick_error *output_spare_inputs(const char *output, const struct input_arguments *input)
{
	if (!strcmp(output, "-"))
		return NULL;
	AUTO(text_release) struct text old = { 0 };
	text_format(&old, "%s.old", output);
	vec_each(given, &input->session.paths) {
		const char *path = strcmp(*given, "-") ? *given : "/dev/stdin";
		if (files_are_one(path, output) ||
		    (files_are_one(path, text_string(&old)) && !access(output, F_OK)))
			return error_new("cannot write %s: it would take the place of the input, %s", output,
					 path);
	}
	return NULL;
}
