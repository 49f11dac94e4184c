"""The program starts."""

import os
import subprocess
import unittest


class Start(unittest.TestCase):
    def test_version(self) -> None:
        text = subprocess.check_output([os.environ["PERFWICK"], "--version"], text=True)
        self.assertRegex(text, r"^perfwick version \d+\.\d+\.\d+\n$")
