/* Tunes the C library's allocator, which only a program may do and never a library. */
#pragma once

/*
 * Puts the first part of the heap on huge pages, for all threads. Reading a recording fills large tables
 * at random, and would spend much of its time on page faults and TLB misses. Call it before any thread
 * starts.
 */
void heap_use_huge_pages(void);
