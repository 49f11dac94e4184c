"""Which packages tools/install-packages picks on each architecture."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).with_name("install-packages")


def listed_on(architecture: str) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        dpkg = Path(folder, "dpkg")
        dpkg.write_text(f"#!/bin/sh\necho {architecture}\n")
        dpkg.chmod(0o755)
        environment = {"PATH": f"{folder}:{os.environ['PATH']}"}
        return set(subprocess.check_output([SCRIPT, "--list", "test", "bench"], env=environment, text=True).split())


class Architectures(unittest.TestCase):
    def test_each_gets_only_what_debian_has_for_it(self) -> None:
        x86, arm = listed_on("amd64"), listed_on("arm64")
        self.assertEqual(x86 - arm, {"libipt-dev", "libc6-dev-i386", "lib32gcc-12-dev"})
        self.assertEqual(arm - x86, {"binutils-x86-64-linux-gnu"})
        self.assertLessEqual({"tmux", "npm:speedscope"}, {name.partition("@")[0] for name in x86 & arm})
