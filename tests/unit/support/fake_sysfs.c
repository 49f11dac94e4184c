#include "support/fake_sysfs.h"

#include <err.h>

#include "base/file.h"
#include "kernel/host.h"
#include "support/scratch.h"

static void write_files(const char *machine, const char *description)
{
	AUTO(text_release) struct text lines = { 0 };
	if (host_read(&lines, SIZE_MAX, FIXTURE_FOLDER, "machines/%s.txt", description))
		errx(2, "there is no machine called %s", description);
	const char *folder = "";
	for (char *rest = lines.data, *line; (line = next_line(&rest));) {
		AUTO(text_release) struct text path = { 0 }, contents = { 0 };
		if (*line == '[') {
			*strchrnul(line, ']') = '\0';
			folder = line + 1;
		} else if (*line && *line != '#') {
			int length = (int)strcspn(line, " ");
			text_format(&path, "%s/%s/%.*s", machine, folder, length, line);
			text_format(&contents, "%s\n", line + length + !!line[length]);
			scratch_write_string(text_string(&path), text_string(&contents));
		}
	}
}

const char *fake_sysfs(const char *machine)
{
	if (access(scratch_path(machine), F_OK)) {
		write_files(machine, "base");
		write_files(machine, machine);
	}
	return scratch_path(machine);
}
