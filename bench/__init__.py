"""The benchmark: perfwick beside perf, on the same recordings."""
