/* The C library's heap, as it suits a command that fills large tables at once. */
#pragma once

/* Asks for huge pages behind what the calling thread will allocate. Call it before other threads start. */
void heap_prefer_huge_pages(void);
