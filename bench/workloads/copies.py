"""Links one compiled program many times over into one program, each copy with its own code and debug information."""

from pathlib import Path

from bench.process import output_of

ENTRY = "typedef int entry(int, char **);\n"
MEMBER = ENTRY + 'entry main;\nstatic entry *member __attribute__((used, section("copies"))) = main;\n'
# A copy runs until the process has had the CPU time that it is given.
DRIVER = """#include <stdio.h>
#include <stdlib.h>
extern entry *__start_copies[], *__stop_copies[];
int main(int argc, char **argv) {
    for (long i = 0, count = __stop_copies - __start_copies; i < count; i++) {
        char deadline[32];
        sprintf(deadline, "%ld", atol(argv[1]) * (i + 1) / count);
        __start_copies[i](argc, (char *[]){ argv[0], deadline, NULL });
    }
}
"""


def link(program: Path, unit: Path, count: int, scratch: Path) -> None:
    member, driver, copy = (scratch / name for name in ("member.c", "driver.c", "copy.o"))
    member.write_text(MEMBER)
    driver.write_text(ENTRY + DRIVER)
    output_of(["gcc", "-r", "-Wl,--force-group-allocation", "-o", copy, unit, member])
    # With no global symbols left, the linker keeps every copy.
    output_of(["objcopy", "--keep-global-symbol=none", copy])
    output_of(["gcc", "-g", "-o", program, driver, *[copy] * count, "-lstdc++", "-lm"])
