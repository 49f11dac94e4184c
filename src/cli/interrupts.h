/* What the signals that end a process do to any command: they leave no temporary file behind. */
#pragma once

#include <stdbool.h>

/* A program that perfwick starts finds its signals as perfwick did. */
void interrupts_handle(void);
/* The Ctrl-C that ends a recorder reaches its whole pipeline, which has yet to take the last records. */
void interrupts_spare_one(void);
/* Call it with true before work that must not be cut short, and with false after it. */
void interrupts_hold(bool holds);
