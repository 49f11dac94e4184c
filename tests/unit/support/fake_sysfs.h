/* A /sys with PMUs and tracepoints that the machine at hand lacks. */
#pragma once

/*
 * Returns a folder to make a kernel's `sys`. It holds what tests/fixtures/machines says of "base" (software
 * events and a few tracepoints) and of `machine`: "base" again, "intel", "atom" or "hybrid". Each has two
 * CPUs.
 */
const char *fake_sysfs(const char *machine);
