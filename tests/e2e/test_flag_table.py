"""The manual's table of perf's commands and flags, against both programs."""

import re
import subprocess
from pathlib import Path

from harness import Case, new_perf

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "coming-from-perf.md"
OPTION = re.compile(r"^ {2,8}(?:(-\w), )?(--[\w-]+|-\w\b)", re.MULTILINE)


def read_table() -> dict[str, list[list[str]]]:
    """For each command, the flags that are the same, different and absent. "" holds the commands."""
    section = MANUAL.read_text().split("## Commands and flags")[1].split("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| ")][1:]
    return {
        "".join(re.findall("`(.*)`", name)): [" ".join(re.findall("`(.*?)`", c)).split() for c in cells]
        for name, *cells in rows
    }


def options_in(usage: str) -> dict[str, str]:
    """The letter of each option, by its name."""
    return {name: letter for letter, name in OPTION.findall(usage)}


class FlagTable(Case):
    def setUp(self) -> None:
        super().setUp()
        self.flags = read_table()
        same, different, self.absent_commands = self.flags.pop("")
        self.commands = same + different

    def perf(self, *words: str) -> str:
        done = subprocess.run([new_perf(), *words], capture_output=True, text=True, input="", check=False)
        return done.stdout + done.stderr

    def test_what_is_listed_as_present_is_offered(self) -> None:
        self.assertCountEqual(self.flags, [c for c in self.commands if c != "help"])
        for command, (same, different, _) in self.flags.items():
            offered = set(options_in(self.wick(command, "--help").out))
            offered |= {n.replace("--no-", "--") if "--no-" in n else "--no-" + n[2:] for n in offered}
            self.assertEqual(set(same + different) - offered, set(), command)

    def test_what_is_absent_is_refused_by_name(self) -> None:
        """With --help nothing runs if the table is wrong: a bare `top` would sample the whole machine."""
        for command in self.absent_commands:
            result = self.attempt(command, "--help")
            self.assert_refused(result, f"perf's command '{command}' is not supported")
        for command, (_, _, absent) in self.flags.items():
            for flag in absent:
                result = self.attempt(command, flag, "--help", "--help")  # one may become its value
                self.assert_refused(result, f"perf's option {flag} is not supported")

    def test_it_has_all_that_perf_has(self) -> None:
        self.assertCountEqual(self.commands + self.absent_commands, self.perf("--list-cmds").split())
        for command, (same, different, absent) in self.flags.items():
            if command == "archive":  # a script, which has no such help
                continue
            theirs = options_in(self.perf(command, *["feature"] * (command == "check"), "-h"))
            self.assertCountEqual(same + different + absent, theirs, command)
            ours = options_in(self.wick(command, "--help").out)
            for flag in set(theirs) & set(ours):
                if theirs[flag] not in ours:  # unless the letter has a line of its own
                    self.assertIn(theirs[flag], ("", ours[flag]), f"the letter of {command} {flag}")
