"""`stat` asks the kernel for what perf asks, and lays out its counts as perf does."""

import os
import platform
import re

from attrs import SHORT_NAMES, Attr, changed, pretending, words_of
from harness import PERFWICK, Case, new_perf
from programs import need_sampling

TIMES = "read:TOTAL_TIME_ENABLED read:TOTAL_TIME_RUNNING"
BASE = frozenset(f"IDENTIFIER {TIMES} disabled inherit enable_on_exec".split())
CS, FAULTS, CLOCK = "type=1 config=3", "type=1 config=2", "type=1 config=1"
LATER = "-enable_on_exec"
LEADER = "read:ID read:GROUP"
MEMBER = f"{LEADER} -disabled {LATER}"
USER = "exclude_kernel exclude_hv"
SOFTWARE = [CS, "type=1 config=4", FAULTS, CLOCK]
HARDWARE = [f"config={config}" for config in (5, 4, 0, 1, 7, 8)]
CACHES = [f"type=3 config={miss << 16 | cache}" for cache in (0, 2, 1, 3, 4, 0x200) for miss in (1, 0)]

# The machine, the options, and how each attr differs from BASE.
SAME = [
    ("here", "-e cs", [CS]),
    ("here", "-e cs,faults,task-clock", [CS, FAULTS, CLOCK]),
    ("here", "-i -e cs", [f"{CS} -inherit"]),
    ("here", "-e faults:u", [f"{FAULTS} {USER}"]),
    ("here", "-e faults:k", [f"{FAULTS} exclude_user exclude_hv"]),
    ("here", "-e faults:D", [f"{FAULTS} pinned"]),
    ("here", "-e faults:I", [f"{FAULTS} exclude_idle"]),
    ("here", "--all-user -e faults", [f"{FAULTS} exclude_kernel"]),
    ("here", "--all-kernel -e faults", [f"{FAULTS} exclude_user"]),
    ("here", "-e {cs,faults},task-clock", [f"{CS} {LEADER}", f"{FAULTS} {MEMBER}", CLOCK]),
    ("here", "-e {cs,faults}:u", [f"{CS} {LEADER} {USER}", f"{FAULTS} {MEMBER} {USER}"]),
    ("here", "-e {cs}", [CS]),
    ("here", "-e cs/period=5/", [CS]),
    ("here", "-D 1 -e cs", [f"{CS} {LATER}"]),
    ("here", "-D -1 -e cs", [f"{CS} {LATER}"]),
    ("here", "-p PID -e cs", [f"{CS} {LATER}"]),
    ("here", "-t PID --per-thread -e cs", [f"{CS} {LATER}"]),
    ("here", "-a -e cs", [f"{CS} {LATER}"]),
    ("here", "-C 0 -e {cs,faults}", [f"{CS} {LEADER} {LATER}", f"{FAULTS} {MEMBER}"]),
    ("here", "-r 2 --no-scale -e cs", [CS]),
    ("here", "-I 1000 -e cs,duration_time", [CS]),
    ("here", "-e mem:0x1000/8:w", ["type=5 bp_type=2 config1=4096 config2=8"]),
    ("here", "-M page_faults_per_second", [FAULTS, CLOCK]),
    ("here", "-n", []),
    ("intel", "-e L1-dcache-load-misses", [CACHES[0]]),
    ("intel", "-e r1a8", ["type=4 config=424"]),
    ("intel", "-e cpu/event=0xa8,umask=1/u", [f"type=4 config=424 {USER}"]),
    ("intel", "-a -e uncore_imc/cas_count_read/", [f"type={pmu} config=772 {LATER}" for pmu in (20, 21)]),
    ("intel", "-e power/energy-pkg/", [f"type=22 config=2 {LATER}"]),
    ("hybrid", "-e cpu_atom/event=0xc0/", ["type=10 config=192"]),
    ("hybrid", "--cputype atom -e mem-loads", ["type=10 config=1488 config1=3"]),
]

DIFFERENT = [
    # perf opens an event again for each metric, in groups, and adds the vendor's metrics. Here each is opened
    # once, alone, as perf's tests/shell/attr/test-stat-default and -detailed-* have them.
    ("base", "", SOFTWARE + HARDWARE),
    ("base", "-d", SOFTWARE + HARDWARE + CACHES[:4]),
    ("base", "-dd", SOFTWARE + HARDWARE + CACHES[:10]),
    ("base", "-ddd", SOFTWARE + HARDWARE + CACHES),
    # perf ignores -d beside -e, and the term no-inherit.
    ("intel", "-d -e cs", [CS, *CACHES[:4]]),
    ("here", "-e cs/no-inherit/", [f"{CS} -inherit"]),
    # perf asks an exec to start an event of the whole machine, which none does.
    ("intel", "-e cs,power/energy-pkg/", [CS, f"type=22 config=2 {LATER}"]),
]


def plain(attr: Attr) -> list[str]:
    """In decimal, without the size and the fields that are 0."""
    fields = [word.partition("=") for word in attr]
    words = [f"{name}={int(value, 0)}" if value else name for name, _, value in fields if name != "size"]
    return sorted(word for word in words if not word.endswith("=0"))


def opened_attrs(text: str) -> list[list[str]]:
    """Each distinct one, without those by which perf tries out the kernel, and those of its tool events."""
    # Those may come in the middle of another.
    trial = r"-{60}\nperf_event_attr:\n(  (?!sample_type).*\n)+-{60}\nsys_perf_event_open.*\n"
    text = re.sub(trial, "", text)
    attrs = set()
    for block in re.findall(r"^perf_event_attr:\n(.*?)^-{60}$", text, re.M | re.S):
        fields = re.findall(r"^  (\{.*?\}|\w+) +(\S+)", block, re.M)
        attr = frozenset(w for name, value in fields for w in words_of(SHORT_NAMES.get(name, name), value))
        if "IDENTIFIER" in attr and "type=4294967294" not in attr:
            attrs.add(tuple(plain(attr)))
    return sorted(map(list, attrs))


class Attrs(Case):
    def check(self, program: object, table: list[tuple[str, str, list[str]]]) -> None:
        need_sampling("kernel")
        if platform.machine() != "x86_64":
            self.skipTest("the table is of x86-64")
        for machine, line, changes in table:
            with self.subTest(line, machine=machine):
                words = line.replace("PID", str(os.getpid())).split()
                result = self.call(str(program), "stat", "-vv", *words, "--", "true", env=pretending(machine))
                self.assertEqual(opened_attrs(result.err), sorted(plain(changed(BASE, c)) for c in changes))

    def test_ours(self) -> None:
        self.check(PERFWICK, SAME + DIFFERENT)

    def test_the_table_is_perf_s(self) -> None:
        self.check(new_perf(), SAME)


def shape(text: str) -> list[str]:
    """Hides what varies, but keeps where each number ends."""
    text = re.sub(r"(?m)^(Warning:|perfwick: process .* does not watch|workload .* specified without).*\n|  \( \+-.*|(?<=\) )#+$", "", text)
    text = re.sub(r"\([-+]", "(", text)
    if "," in text or "{" in text:
        text = re.sub(r"(?<=\.)\d+", lambda m: "n" * len(m[0]), text)
        return re.sub(r"\d+(?=[.,])", "N", text).split("\n")
    return re.sub(r" *[\d.]+", lambda m: "N".rjust(len(m[0])), text).split("\n")


class Layout(Case):
    def test_as_perf_s(self) -> None:
        need_sampling("kernel")
        splits = [f"--per-{part}" for part in ("core", "cache", "cluster", "die", "socket", "node")]
        lines = [
            "-e cs,task-clock",
            "-e cs,task-clock -r 2 --table",
            "-e cs,task-clock -I 60000",
            "-n",
            "-M page_faults_per_second",
            f"-e cs --per-thread -t {os.getpid()}",
            f"-e cs -p {os.getpid()} -I 60000 --per-thread",
            *(f"-e cs,cpu-clock -a {split}" for split in ["", "-A", "-A -I 60000", *splits]),
            "-e cs -C 0 --per-core -I 60000",
        ]
        for line in lines:
            for form in ([], ["-x,"], ["-j"]):
                with self.subTest(line, form=form):
                    words = ["stat", *form, *line.split(), "--", "sleep", "0.02"]
                    ours, perfs = (
                        self.call(program, *words, env=pretending("here")).err
                        for program in (PERFWICK, new_perf())
                    )
                    self.assertEqual(shape(counted(ours)), shape(counted(perfs)))


def counted(text: str) -> str:
    """As if each counter had run, which is up to the scheduler."""
    text = re.sub(r'"(<not counted>|[\d.]+)"', '"0.0"', re.sub(r"  \([\d.]+%\)", "", text))
    text = re.sub(r"(<not counted>|[\d.]+)(?=,(msec)?,[a-z])", "0", text)
    return text.replace("<not counted>", "0".rjust(13))
