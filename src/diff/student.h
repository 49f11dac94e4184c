/* Student's t distribution. The degrees of freedom need not be whole, and must be at least 1. */
#pragma once

/* The chance of a value at least as far from 0 as `t`, to either side. */
double student_tail(double t, double freedom);
/* The positive value that has this chance. */
double student_limit(double chance, double freedom);
