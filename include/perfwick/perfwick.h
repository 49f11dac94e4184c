/*
 * libperfwick: reads and writes perf.data recordings, and counts or samples the calling program.
 * Build with `pkg-config --cflags --libs perfwick`. common.h has the rules that hold for every call.
 */
#ifndef PERFWICK_PERFWICK_H
#define PERFWICK_PERFWICK_H

#include <perfwick/common.h>
#include <perfwick/counters.h>
#include <perfwick/reader.h>
#include <perfwick/sampler.h>
#include <perfwick/writer.h>

#endif
