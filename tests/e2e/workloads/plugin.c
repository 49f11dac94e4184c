/* A library to load while running. Tests rename plugin_work() to tell several builds apart. */
#include "burn.h"

NOT_INLINED void plugin_work(long milliseconds)
{
	burn(milliseconds);
}

void plugin_entry(long milliseconds)
{
	plugin_work(milliseconds);
}
