"""Plants each fault that the layer check looks for."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from check_layers import check

HEADERS = "".join(f"#include <{name}.h>\n" for name in ("signal", "stdio", "stdlib", "unistd"))


def faults_of(code: str, folder: str = "symbol", flag: str = "-O2") -> str:
    with tempfile.TemporaryDirectory() as scratch:
        src = Path(scratch) / "src"
        for other in ("base", "unwind", "report", folder):
            (src / other).mkdir(parents=True, exist_ok=True)
            (src / other / "a.h").touch()
        source = src / folder / "a.c"
        source.write_text(f"{HEADERS}{code}\n")
        subprocess.run(["gcc", "-w", flag, f"-I{src}", "-c", source, "-o", f"{source}.o"], check=True)
        return "\n".join(check(src, Path(scratch)))


class LayerTest(unittest.TestCase):
    def test_finds_faults(self) -> None:
        for code, fault in {
            '#include "report/a.h"': "report is not below symbol",
            '#include "unwind/a.h"': "unwind is not below symbol",
            '#include "../report/a.h"': "report is not below symbol",
            "#include <report/a.h>": "report is not below symbol",
            'void f(void) { printf("x\\n"); }': "prints",
            'void f(void) { fputs("x", stderr); }': "prints",
            'void f(void) { write(STDERR_FILENO, "x", 1); }': "prints",
            "void f(void) { exit(1); }": "exits",
            "void f(void) { _exit(1); }": "exits",
            "void f(void) { if (!fork()) exit(1); }": "exits",
            'char *f(void) { return getenv("X"); }': "reads the environment",
            "void f(void) { signal(SIGINT, SIG_IGN); }": "signal handler",
            "int count = 1;": "mutable global",
            "_Thread_local int count;": "mutable global",
            "int f(void) { static int count; return ++count; }": "mutable global",
            'const char *names[] = { "x" };': "mutable global",
        }.items():
            with self.subTest(code):
                self.assertIn(fault, faults_of(code))

    def test_refuses_what_it_cannot_judge(self) -> None:
        self.assertIn("no layer", faults_of("", folder="util"))
        self.assertIn("hides its symbols", faults_of("", flag="-flto"))

    def test_allows(self) -> None:
        self.assertEqual(faults_of('#include "base/a.h"\n#include "symbol/a.h"'), "")
        self.assertEqual(faults_of('const char *const names[] = { "x" };'), "")
        self.assertEqual(faults_of("void f(void) { if (!fork()) _exit(1); }"), "")
        self.assertEqual(faults_of('int count; void f(void) { puts("x"); exit(1); }', folder="cli"), "")
