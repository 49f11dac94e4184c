"""Generates a C project of many small files. Building one costs three short processes: gcc, cc1 and as."""

from pathlib import Path

MAKEFILE = "CC = gcc\nCFLAGS = -O2 -g\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n"
# Like a test suite or a configure script, this links each file into a new program, runs it and deletes it.
CHECKS = """
check: $(patsubst %.c,%.checked,$(wildcard *.c))
%.checked: %.c
\tgcc $(CFLAGS) -DCHECK -Wl,--build-id=uuid -o $* $< && ./$* > /dev/null && rm $*
"""
INCLUDES = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"


def function(unit: int, i: int) -> str:
    return f"""int f{unit}_{i}(const char *s, int n) {{
    int h = {unit};
    for (int k = 0; k < n; k++) h = h * {2 * i + 3} + (s[k] > {i} ? s[k] : atoi(s + k));
    return h % {i + 2} ? h : printf("%zu", strlen(s));
}}
"""


def main(unit: int) -> str:
    return f"""#ifdef CHECK
int main(int argc, char **argv) {{
    for (int i = 0; i < 20000; i++) f{unit}_0(argv[0], argc + i % 5);
}}
#endif
"""


def write(folder: Path, units: int) -> None:
    (folder / "Makefile").write_text(MAKEFILE + CHECKS)
    for unit in range(units):
        functions = "".join(function(unit, i) for i in range(2 + unit % 7))
        (folder / f"unit{unit}.c").write_text(INCLUDES + functions + main(unit))
