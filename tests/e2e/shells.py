"""Asks the real shells what they complete a command line to."""

import re
from pathlib import Path

from harness import PERFWICK, Case, tool
from pinned import installed
from terminal import Terminal

COMPLETION = PERFWICK.parent / "manual/completion"

STARTS = {
    "bash": ("--norc", f". /usr/share/bash-completion/bash_completion; . {COMPLETION}/perfwick"),
    "zsh": ("-f", f"fpath+=({COMPLETION}); autoload compinit; compinit -u -D; bindkey -e"),
    "fish": (
        "--private",
        f"set -g fish_autosuggestion_enabled 0; set -p fish_complete_path {COMPLETION}",
    ),
}


class Shell:
    """An interactive one, in which `perfwick` is the build's."""

    def __init__(self, case: Case, name: str) -> None:
        installed(Path("/usr/share/bash-completion/bash_completion"), "dpkg")
        flag, setup = STARTS[name]
        # Without this folder, fish reads all man pages in the background.
        (case.folder / ".local/share/fish/generated_completions").mkdir(parents=True)
        (case.folder / "show").write_text(r"printf '\n%s:' $1; shift; printf '<%s>' " + '"$@"; echo .')
        self.count = 0
        self.terminal = Terminal(case, width=200)
        self.terminal.type(f"PATH={PERFWICK.parent}:$PATH exec {tool(name)} {flag}")
        self.terminal.type(f"{setup}; echo ready | tr a-z A-Z")
        self.terminal.expect("READY")

    def complete(self, line: str) -> list[str]:
        """The words of the line after one Tab. They are printed, and not run."""
        self.count += 1
        self.terminal.tmux("send-keys", "-l", line)
        self.terminal.press("Tab", "C-e", "Space", "C-a")
        self.terminal.type(f"sh show {self.count} ")
        screen = self.terminal.expect(rf"^{self.count}:<.*>\.")
        return re.findall(rf"(?m)^{self.count}:<(.*)>\.", screen)[0].split("><")
