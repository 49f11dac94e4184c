/* Samples the calling program into a recording, as `perfwick record -p` would. It needs no privilege. */
#ifndef PERFWICK_SAMPLER_H
#define PERFWICK_SAMPLER_H

#include <perfwick/common.h>

#ifdef __cplusplus
extern "C" {
#endif

struct wick_sampler;

enum wick_sampler_flags {
	WICK_SAMPLER_THIS_THREAD = 1 << 0 /* only the thread that starts the sampler */
};

struct wick_sampler_opts {
	size_t size;
	uint64_t flags; /* enum wick_sampler_flags */
	wick_notice_hook *notice;
	void *notice_context;
	const char *events; /* as for `record -e`; by default cycles, or cpu-clock where there are none */
	/*
	 * As for --call-graph: "live", "dwarf", "fp" or "no". The default is "live", which unwinds each stack
	 * at once and needs no frame pointers; on an architecture that cannot be unwound, it is "fp".
	 */
	const char *call_graph;
	uint64_t frequency;	 /* samples a second of each running thread; 4000 by default */
	uint64_t period;	 /* or else a sample every so many events */
	uint64_t buffer_size;	 /* for each CPU, in bytes; rounded up to a power of two */
	uint64_t zstd_level;	 /* from 1, the fastest, to 22; 0 for no compression */
	const char *buildid_dir; /* a store to keep the sampled binaries in; by default none are kept */
};

/*
 * Returns once sampling has begun. It covers every thread of the process, and all the threads and processes
 * that those start later, but not the sampler's own threads. The kernel is sampled if this user may do so.
 *
 * A file at `path` becomes NAME.old, but only when nothing can keep sampling from starting. If the program
 * dies, the recording can be read up to its last second.
 *
 * It takes a descriptor for each event, CPU and present thread, and raises the soft limit on them if need be.
 */
WICK_API WICK_MUST_CHECK struct wick_error *
wick_sampler_start(const char *path, const struct wick_sampler_opts *opts, struct wick_sampler **out);
/*
 * Ends the sampling and waits until the recording is complete. Whatever went wrong meanwhile, such as a full
 * disk, is returned here. Further calls do nothing.
 */
WICK_API WICK_MUST_CHECK struct wick_error *wick_sampler_stop(struct wick_sampler *sampler);
/* NULL until wick_sampler_stop has succeeded. It lives as long as the sampler. */
WICK_API const struct wick_health *wick_sampler_health(const struct wick_sampler *sampler);
/* Stops a sampler that still runs, and keeps its recording, but drops any error and notice. */
WICK_API void wick_sampler_free(struct wick_sampler *sampler);

#ifdef __cplusplus
}
#endif

#endif
