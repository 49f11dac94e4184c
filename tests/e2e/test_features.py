"""How scripts ask what the program can do."""

import re
import subprocess

from harness import Case, new_perf

LINE = re.compile(r"^( *\S+): \[ (?:on |OFF) \](  # HAVE_\w+)", re.MULTILINE)


class Features(Case):
    def test_check_agrees_with_the_list(self) -> None:
        listed = self.wick("version", "--build-options").out.splitlines()[1:]
        self.assertGreater(len(listed), 20)
        for line in listed:
            checked = self.attempt("check", "feature", line.split(":")[0].strip())
            self.assertEqual((checked.status, checked.out), (int("[ OFF ]" in line), line + "\n"))

    def test_all_must_be_present(self) -> None:
        for names, status in ("zstd,HAVE_LIBELF_SUPPORT,DWARF", 0), ("zstd,libperl", 1), ("none,zstd", 1):
            self.assertEqual(self.attempt("check", "feature", "-q", names), (status, b"", ""))

    def test_mistakes(self) -> None:
        self.assert_refused(self.attempt("check", "feature", "none"), "unknown feature 'none'")
        self.assert_refused(self.attempt("check", "zstd"), "not 'zstd'")
        self.assert_refused(self.attempt("check", "feature"), "name one")

    def test_names_and_layout_are_perfs(self) -> None:
        theirs = subprocess.check_output([new_perf(), "version", "--build-options"], text=True)
        ours = self.wick("version", "--build-options").out
        # Scripts written for earlier versions ask for this one.
        theirs += "              auxtrace: [ on  ]  # HAVE_AUXTRACE_SUPPORT\n"
        self.assertEqual(sorted(LINE.findall(ours)), sorted(LINE.findall(theirs)))
