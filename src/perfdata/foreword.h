/*
 * A file's features follow its records, so they are the first thing that is lost. Our writer puts a copy of
 * those that reading needs between the events and the records, where no other reader looks.
 */
#pragma once

#include "perfdata/header.h"

void foreword_put(struct text *out, const struct header *header);
/* Gives the header those of the features that it lacks. It borrows the bytes, which may be no foreword. */
void foreword_apply(struct header *header, struct cursor bytes);
