"""Attrs as sets of words, read from the text of -vv or from the table in fixtures/attrs.txt."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from harness import FIXTURES, common_folder
from machines import mock_sysfs
from programs import build

Attr = frozenset[str]

SHORT_NAMES = {
    "{ sample_period, sample_freq }": "period",
    "{ wakeup_events, wakeup_watermark }": "wakeup",
    "{ bp_addr, config1 }": "config1",
    "{ bp_len, config2 }": "config2",
}
PREFIXES = {"sample_type": "", "read_format": "read:", "branch_sample_type": "branch:"}
NUMBERS = ("type", "config", "period", "wakeup", "precise_ip", "bp_type", "clockid")


class Row(NamedTuple):
    machine: str
    line: str
    perfs: list[Attr]
    ours: list[Attr]  # empty unless they differ on purpose


def words_of(name: str, value: str) -> list[str]:
    name = SHORT_NAMES.get(name, name)
    if name in PREFIXES:
        return [PREFIXES[name] + part for part in value.split("|")]
    return [name if value == "1" and name not in NUMBERS else f"{name}={value}"]


def printed_attrs(text: str) -> list[Attr]:
    # perf also tries out what the kernel can do, sometimes in the middle of printing.
    trial = r"-{60}\nperf_event_attr:\n(  (?!sample_id_all).*\n)+-{60}\nsys_perf_event_open.*\n"
    text = re.sub(trial, "", text)
    attrs = []
    for block in re.findall(r"^perf_event_attr:\n(.*?)^-{60}$", text, re.M | re.S):
        fields = re.findall(r"^  (\{.*?\}|\w+) +(\S+)", block, re.M)
        attrs.append(frozenset(word for name, value in fields for word in words_of(name, value)))
    # The event by which perfwick reads the records' clock is no part of the recording.
    return [attr for attr in attrs if "mmap" in attr or "mmap_data" not in attr]


def comparable(attrs: list[Attr]) -> list[list[str]]:
    """perf does not print TRANSACTION, and a tracepoint's number is the machine's."""
    left_out = re.compile(r"size=.*|ksymbol|bpf_event|watermark|wakeup=\d\d+|TRANSACTION")
    texts = [[word for word in sorted(attr) if not left_out.fullmatch(word)] for attr in attrs]
    return [[re.sub("^config=.*", "config=", w) if "type=2" in text else w for w in text] for text in texts]


def changed(attr: Attr, changes: str) -> Attr:
    """ "-word" takes a word away, and "name=value" replaces that field's value."""
    for change in changes.split():
        name = change.lstrip("-").partition("=")[0]
        attr = frozenset(word for word in attr if word.partition("=")[0] != name)
        attr |= set() if change.startswith("-") else {change}
    return attr


def read_table(path: Path = FIXTURES / "attrs.txt") -> list[Row]:
    text = re.sub(r"^#.*\n|\\\n", "", path.read_text(), flags=re.M)
    bases: dict[str, Attr] = {"NOTHING": frozenset()}
    rows: list[Row] = []
    machine = ""
    for line in filter(None, text.splitlines()):
        first, _, rest = line.strip().partition(" ")
        if line.startswith("["):
            machine = line.strip("[]")
        elif line.startswith("record"):
            rows.append(Row(machine, rest, [], []))
        elif first in bases:
            rows[-1].perfs.append(changed(bases[first], rest))
        else:
            base, _, changes = rest.partition(" ")
            attr = changed(bases[base], changes)
            if first == "ours:":
                rows[-1].ours.append(attr)
            else:
                bases[first.rstrip(":")] = attr
    return rows


def pretending(machine: str) -> dict[str, str]:
    """The environment in which a recorder believes in the PMUs of a machine, or of this one for "here"."""
    environment = {
        "LD_PRELOAD": str(build("pretend.c", "-shared", "-fPIC")),
        "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
    }
    folder = Path(common_folder(), f"sysfs-{machine}")
    if machine != "here":
        environment["SYSFS_PATH"] = str(folder if folder.exists() else mock_sysfs(folder, machine))
    return environment
