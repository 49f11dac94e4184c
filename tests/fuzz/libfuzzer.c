/*
 * Adds one thing to a target that is linked with libFuzzer: `NAME_fuzz --write-seeds FOLDER` saves its seeds,
 * and prints how many inputs take about a second.
 */
#include "fuzz.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);

static void write_seeds(const char *folder)
{
	AUTO(seeds_release) struct seeds seeds = { 0 };
	AUTO(fd_close) int answer = dup(STDOUT_FILENO); /* a target may take that for itself */
	dprintf(answer, "%u\n", fuzz_prepare(&seeds));
	vec_each(seed, &seeds) {
		AUTO(text_release) struct text path = { 0 };
		text_format(&path, "%s/seed-%td", folder, seed - seeds.items);
		FILE *file = fopen(text_string(&path), "we");
		if (!file || (seed->len && fwrite(seed->data, seed->len, 1, file) != 1) || fclose(file))
			err(2, "cannot write %s", text_string(&path));
	}
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
	if (*argc == 3 && !strcmp((*argv)[1], "--write-seeds")) {
		write_seeds((*argv)[2]);
		exit(0);
	}
	return 0;
}
