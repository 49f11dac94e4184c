/* Formats, parses, matches and sorts as many words as its argument says, all with the C library. */
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int compare(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

int main(int argc, char **argv)
{
	size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
	regex_t pattern;
	if (regcomp(&pattern, "[1-5]+e", REG_EXTENDED))
		return 1;
	char **words = calloc(count, sizeof(*words));
	if (!words)
		return 1;
	double sum = 0;
	for (unsigned i = 0, random = 1; i < count; i++) {
		random = random * 1103515245 + 12345;
		if (asprintf(&words[i], "%g/%x", random / 977.0, random >> i % 32) < 0)
			abort();
		if (regexec(&pattern, words[i], 0, NULL, 0) == 0)
			sum += strtod(words[i], NULL);
		if (i % 8 == 0)
			getppid();
	}
	qsort(words, count, sizeof(*words), compare);
	for (size_t i = 0; i < count; i++)
		free(words[i]);
	free(words);
	return sum < 0;
}
