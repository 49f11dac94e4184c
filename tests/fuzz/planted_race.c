/* Two threads append to one text without a lock. A build with the thread sanitizer must object. */
#include <pthread.h>

#include "base/text.h"

static void *append(void *text)
{
	for (int i = 0; i < 100; i++)
		text_format(text, "%d", i % 10);
	return NULL;
}

int main(void)
{
	AUTO(text_release) struct text text = { 0 };
	pthread_t thread;
	if (!text_room(&text, 4096) || pthread_create(&thread, NULL, append, &text))
		return 1;
	append(&text);
	return pthread_join(thread, NULL);
}
