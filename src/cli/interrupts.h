/* What the signals that end a process do to any command: they leave no temporary file behind. */
#pragma once

#include <stdbool.h>

/* A program that perfwick starts finds its signals as perfwick did. */
void interrupts_handle(void);
/* The Ctrl-C that ends a recorder reaches its whole pipeline, which has yet to take the last records. */
void interrupts_spare_one(void);
/*
 * Call it with the signal that has ended a recording, or 0. For a moment the same one does nothing more:
 * timeout sends it to its child, and then again to its whole group.
 */
void interrupts_spare_echo(int number);
/* Call it with true before work that must not be cut short, and with false after it. */
void interrupts_hold(bool holds);
