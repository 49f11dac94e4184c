"""Spins in x86-64 code that it generates, which it lists under the given name in its perf map."""

import ctypes
import mmap
import os
import sys
from pathlib import Path

COUNT_DOWN = bytes.fromhex("48ffcf 75fb c3")  # dec %rdi; jnz to the start; ret

memory = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
memory.write(COUNT_DOWN)
address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
listing = Path(f"/tmp/perf-{os.getpid()}.map")
listing.write_text(f"{address:x} {len(COUNT_DOWN):x} {sys.argv[1]}\n")
Path("listing").symlink_to(listing)
ctypes.CFUNCTYPE(None, ctypes.c_long)(address)(10**9)
