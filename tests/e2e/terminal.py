"""A shell in a tmux of the test's own, to type into and to look at."""

import os
import re
import shlex
import termios
import time
from collections.abc import Callable
from pathlib import Path

from harness import PATIENCE, PERFWICK, SANITIZER_REPORT, Case, Word, tool, wait_until

COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:[34][0-8]|9\d|10\d)[;m]")


class Terminal:
    """Its shell is sh, which unlike bash does not mend the terminal after a program that has not."""

    def __init__(self, case: Case, width: int = 100, height: int = 30) -> None:
        self.case = case
        self.client: list[Word] = [tool("tmux"), "-u", "-f", "/dev/null", "-S", case.folder / "tmux.socket"]
        environment = {"LC_ALL": "C.UTF-8", "PS1": "$ ", "PAGER": "cat", "SHELL": "/bin/sh"}
        # A shell would write its history while the folder is being removed.
        environment |= {"HISTFILE": "/dev/null", "fish_history": ""}
        case.start(*self.client, "-D", env=environment)
        wait_until((case.folder / "tmux.socket").exists, "tmux listens")
        self.tmux("new-session", "-d", "-x", width, "-y", height, "sh", "-i")
        case.addCleanup(self.tmux, "kill-server")
        self.expect(r"^\$")
        self.usual_state = self.state()

    def tmux(self, *words: Word) -> str:
        return self.case.call(*self.client, *words).out

    def ask(self, question: str) -> str:
        return self.tmux("display-message", "-p", question).strip()

    def state(self) -> tuple[str, object]:
        """The screen, the cursor, the keypad and the line discipline."""
        descriptor = os.open(self.ask("#{pane_tty}"), os.O_RDONLY | os.O_NOCTTY)
        try:
            return self.ask("#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"), termios.tcgetattr(
                descriptor
            )
        finally:
            os.close(descriptor)

    def screen(self, *flags: str) -> str:
        return "\n".join(line.rstrip() for line in self.tmux("capture-pane", "-p", *flags).splitlines())

    def wait(self, is_right: Callable[[str], object], what: str, *flags: str) -> str:
        deadline = time.monotonic() + PATIENCE
        while not is_right(screen := self.screen(*flags)):
            if time.monotonic() > deadline or SANITIZER_REPORT.search(self.screen("-S", "-200")):
                raise AssertionError(f"gave up waiting for {what}:\n{self.screen('-S', '-200')}")
            time.sleep(0.01)
        return screen

    def expect(self, *patterns: str, absent: str = r"(?!)") -> str:
        """Waits for one screen that has them all."""
        return self.wait(
            lambda screen: all(re.search(p, screen, re.MULTILINE) for p in patterns)
            and not re.search(absent, screen),
            f"{patterns} without {absent}",
        )

    def expect_cursor(self, pattern: str) -> None:
        """The line or box under it is in reverse video."""
        self.wait(
            lambda screen: re.search(rf"\x1b\[(?:\d+;)*7m(?:\x1b\[\d+m)*[^\x1b\n]*{pattern}", screen),
            pattern,
            "-e",
        )

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", "--", *keys)

    def type(self, line: str) -> None:
        self.tmux("send-keys", "-l", line + "\r")

    def run(self, *words: Word, before: str = "") -> None:
        """Starts perfwick. `before` goes in front of it on the command line."""
        script = f"echo $$ >pid; ulimit -c 0; exec {shlex.join(map(str, (PERFWICK, *words)))}"
        (self.case.folder / "command").write_text(script)
        self.type(rf"printf '\033[H\033[J'; {before} sh command")

    def pid(self) -> int:
        return int((self.case.folder / "pid").read_text())

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", width, "-y", height)

    def expect_shell(self) -> None:
        wait_until(lambda: self.foreground() == int(self.ask("#{pane_pid}")), "the shell has the terminal")
        self.wait(lambda screen: screen.rstrip().endswith("$"), "the prompt")
        self.case.assertEqual(self.state(), self.usual_state)

    def foreground(self) -> int:
        return int(Path(f"/proc/{self.ask('#{pane_pid}')}/stat").read_text().rpartition(")")[2].split()[5])

    def expect_end(self, status: int = 0) -> str:
        """Waits until the command has ended and has left the terminal as it found it."""
        self.expect_shell()
        self.type("echo status $?")
        screen = self.expect(r"^status \d+\n\$")
        self.case.assertRegex(screen, rf"(?m)^status {status}$")
        return screen
