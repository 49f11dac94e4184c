"""The programs that the benchmark records, and the generators of those too large to keep."""
