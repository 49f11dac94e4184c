"""Finds the commands in the manual's fenced blocks, and decides which of them a test may run."""

import functools
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import PERFWICK, common_folder, succeed

PROJECT = Path(__file__).resolve().parents[2]
# The fleet's pages need servers, and have a test of their own.
PAGES = [PROJECT / "README.md", *sorted(set(PROJECT.glob("docs/*.md")) - set(PROJECT.glob("docs/fleet*.md")))]

# An example may start only these. Add one after making sure that it stays in the test's folder.
HARMLESS = """perfwick perf cc ./print_stacks duckdb jq flamegraph.pl stackcollapse-perf.pl
    echo read mkfifo mkdir ln export sort uniq head for done""".split()
NOT_FOR_TESTS = {
    "sudo": "it needs sudo",
    "make": "it builds the project, as the steps of .ci/run do",
    "tools/run-perf-tests": "it runs perf's own tests, some of which watch the whole machine",
    "build-fuzz/tests/fuzz/cfi_fuzz": "it needs the build of `make fuzz`",
    "tools/local_clickhouse.py": "it starts a server",
}
WATCHERS = ("profile", "record", "stat", "stat record", "top")
SYSTEM_WIDE = {"--all-cpus", "--cpu", "--uid", "--cgroup", "--for-each-cgroup"}
# What examples call the process that they attach to. The test puts one of its own there.
SOME_PROCESS = re.compile(r"(?<= -p )(1234|PID)\b")
SIGNAL_TO_JOB = "kill -USR2 $!"

FENCE = re.compile(r"^```(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"^ {2,6}(-\w)?(?:, )?(--[\w-]+)?( [A-Z])?", re.MULTILINE)


class Example(NamedTuple):
    text: str  # without its comment
    shown: list[str]  # the output that the manual gives


class Block(NamedTuple):
    page: Path
    line: int
    examples: list[Example]


class Call(NamedTuple):
    """A run of perfwick, or of perf."""

    command: str
    words: list[str]  # its options with their values, up to the first operand
    options: dict[str, str]  # the same, by their long names
    operands: list[str]


def is_output(language: str, lines: list[str]) -> bool:
    if language in ("sh", "console"):
        return False
    starts = (*HARMLESS, *NOT_FOR_TESTS, "$")
    first_words = [re.sub(r"^(\w+=\S* )*", "", line).partition(" ")[0] for line in lines]
    return bool(language) or not any(word in starts for word in first_words)


def examples_in(lines: list[str]) -> Iterator[Example]:
    """If any line has a prompt, the others are output. A loop is one example."""
    has_prompts = any(line.startswith("$ ") for line in lines)
    for text in re.split(r"\n(?=\$ )" if has_prompts else r"\n(?! |done\b)", "\n".join(lines)):
        command, *shown = text.removeprefix("$ ").split("\n") if has_prompts else [text]
        yield Example(re.sub(r" +# .*", "", command), shown)


def blocks() -> Iterator[Block]:
    for page in PAGES:
        text = page.read_text()
        for fence in FENCE.finditer(text):
            lines = fence[2].splitlines()
            if not is_output(fence[1], lines):
                yield Block(page, text.count("\n", 0, fence.start()) + 1, list(examples_in(lines)))


def simple_commands(text: str) -> Iterator[list[str]]:
    """The words of each, without assignments and redirections."""
    lexer = shlex.shlex(text.replace("\\\n", " ").replace("\n", " ; "), posix=True, punctuation_chars=";&|<>")
    lexer.whitespace_split = True
    words: list[str] = []
    tokens = iter([*lexer, ";"])
    for token in tokens:
        if token in ("<", ">", ">>"):
            next(tokens)
        elif token in (";", "&", "&&", "|", "||"):
            yield from [words] if words else []
            words = []
        elif words or not re.match(r"\w+=|do$", token):
            words.append(token)


@functools.cache
def help_of(command: str) -> str:
    return succeed([PERFWICK, "help", *command.split()], common_folder()).out


def commands_in(command: str) -> list[str]:
    listing = help_of(command).partition("\nexamples:")[0]
    return [f"{command} {word}".strip() for word in re.findall(r"^  ([a-z][\w-]*)  ", listing, re.MULTILINE)]


def all_commands() -> list[str]:
    return [name for command in commands_in("") for name in (command, *commands_in(command))]


@functools.cache
def options_of(command: str) -> dict[str, tuple[str, bool]]:
    """For each spelling, the long one and whether a value must follow."""
    return {
        spelling: (name or letter, bool(value))
        for letter, name, value in OPTION.findall(help_of(command))
        for spelling in (letter, name)
        if spelling
    }


def call_in(words: list[str]) -> Call | None:
    """Fails at a command or an option that --help does not list, so nothing is run on a guess."""
    words = words[words[0] == "sudo" :]
    if words[0] not in ("perfwick", "perf"):
        return None
    length = 2 if len(words) > 2 and " ".join(words[1:3]) in commands_in(words[1]) else 1
    command, rest = " ".join(words[1 : 1 + length]), words[1 + length :]
    known, options, at = options_of(command), {}, 0
    while at < len(rest) and rest[at].startswith("-") and rest[at] != "--":
        word = rest[at]
        spelling, _, value = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
        if spelling not in known and spelling != "--help":
            raise AssertionError(f"`perfwick {command} --help` does not list {spelling}")
        name, needs_value = known.get(spelling, (spelling, False))
        if value and not needs_value and not word.startswith("--") and not value.isdigit():
            raise AssertionError(f"write each option of {word} apart")
        at += 1 + (needs_value and not value)
        options[name] = rest[at - 1] if needs_value and not value else value
    return Call(command, rest[:at], options, [word for word in rest[at:] if word != "--"])


def objection_to_call(call: Call) -> str | None:
    if call.command.startswith("fleet") or "--url" in call.options:
        return "it needs a server"
    if call.command == "stat report" and "--per-core" in call.options:
        return "it needs counts of the whole machine"
    if call.command not in WATCHERS or "--help" in call.options:
        return None
    if SYSTEM_WIDE & set(call.options) or not (call.operands or {"--pid", "--tid"} & set(call.options)):
        return "it watches the whole machine"
    if "--tid" in call.options or call.options.get("--pid", "PID") not in ("1234", "PID"):
        raise AssertionError("an example attaches to a process with -p 1234 or -p PID")
    if any("intel_pt" in word for word in call.words):
        return "it needs Intel PT"
    hardware = re.search(r"cycles|instructions|branch|cache", call.options.get("--event", ""))
    return "it needs hardware counters" if hardware else None


def objection_to(text: str) -> str | None:
    """Why the example must not be run. Fails at one that it cannot judge."""
    if text == SIGNAL_TO_JOB:
        return None
    for words in simple_commands(text):
        if words[0] in NOT_FOR_TESTS:
            return NOT_FOR_TESTS[words[0]]
        if words[0] not in HARMLESS:
            raise AssertionError(f"{words[0]} is not known to be harmless; see {Path(__file__).name}")
        if (call := call_in(words)) and (objection := objection_to_call(call)):
            return objection
    for inner in re.findall(r"\$\((.*?)\)|`", text):
        if not re.match(r"(seq|pkg-config|command -v) [\w -]+$", inner):
            raise AssertionError(f"$({inner}) is not known to be harmless")
    return "it names a URL" if "://" in text else None
