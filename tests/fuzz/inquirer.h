/* Stands in for a plug-in that asks everything about each sample, and drops some. */
#pragma once

#include "dlfilter/answers.h"

struct inquirer {
	struct screen screen;
	struct answers answers;
};

struct inquirer inquirer_new(void);
