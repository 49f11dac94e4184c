"""Plants each fault that the check of exports looks for."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from check_exports import check

FOR_C = '#ifdef __cplusplus\nextern "C"\n#endif\n'


def faults_of(header: str, script: str = "V1 { global: one; local: *; };") -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "name"
        folder.mkdir()
        (folder / "a.h").write_text(f"#pragma once\n#include <stdio.h>\n{header}\n")
        (folder / "a.c").write_text("void one(void) {}\nvoid two(void) {}\n")
        (folder / "a.map").write_text(script)
        subprocess.run("gcc -shared -Wl,--version-script=a.map a.c -o a.so".split(), cwd=folder, check=True)
        return "\n".join(check(folder / "a.so", folder))


class ExportsTest(unittest.TestCase):
    def test_accepts_a_match(self) -> None:
        self.assertEqual(faults_of(f"{FOR_C}void one(void);\nstatic inline void three(void) {{}}"), "")

    def test_finds_faults(self) -> None:
        for header, fault in {
            f"{FOR_C}void two(void);": "two is declared but not exported",
            "": "one is exported but not declared",
            "void one(void);": 'one is not extern "C"',
            "void one(bool flag);": "fails in C:",
            "void one(int new);": "fails in C++:",
        }.items():
            with self.subTest(header):
                self.assertIn(fault, faults_of(header))
        self.assertIn("no version", faults_of(f"{FOR_C}void one(void);", "{ global: one; local: *; };"))
