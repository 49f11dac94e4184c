"""All that may differ between two recordings of the same steps."""

import dataclasses
import enum
import random

BROADWELL, SKYLAKE, GOLDMONT, ALDER_LAKE_N = 61, 85, 92, 190
BASE_RATIO = 20  # the TSC runs at 2 GHz


class Switches(enum.IntEnum):
    """How a recording tells which thread is on a CPU, numbered as in AUXTRACE_INFO."""

    NONE = 0  # each thread has a buffer of its own
    TRACEPOINT = 1
    PER_TASK = 2
    CPU_WIDE = 3

    __repr__ = int.__repr__


@dataclasses.dataclass(frozen=True)
class Settings:
    """The defaults are those of `perf record -e intel_pt//u`. Mean distances are counted in blocks."""

    seed: int = 0
    # Packets
    model: int = SKYLAKE  # Broadwell has erratum BDM70
    psb_bytes: int = 16384
    long_tnt: bool = False
    defers_tips: bool = False
    compresses_returns: bool = True
    trusts_stack: bool = False  # goes on compressing after a return that did not match its call
    loose_ips: bool = False  # any form that fits, not only the shortest
    pads: bool = False
    # Time
    tsc: bool = True
    first_tsc: int = 1 << 40
    mtc_period: int | None = 3
    mtc_flushes: bool = True  # an MTC does not overtake the bits of earlier branches
    crystal: tuple[int, int] = (168, 2)  # TSC ticks to crystal ticks
    cyc_threshold: int | None = None
    cycles_per_instruction: float = 0.75
    # What happens
    incidents: tuple[str, ...] = ("interrupt",)
    incident_distance: int = 100_000
    ptwrite: str = ""  # or "bare" or "fup"
    event_trace: bool = False
    kernel: bool = False
    filtered: bool = False
    # Tasks
    cpus: int = 2
    copies: int = 1  # processes that run the program
    switches: Switches = Switches.CPU_WIDE
    system_wide: bool = False  # tracing goes on through a context switch
    hides_switch_time: bool = False  # by the trace's clock, __switch_to may seem to run before its record
    # The file
    piece_bytes: int = 1 << 20
    cuts_packets: bool = False
    snapshots: bool = False
    pipe: bool = False

    def __str__(self) -> str:
        changed = (f.name for f in dataclasses.fields(self) if getattr(self, f.name) != f.default)
        return " ".join(f"{name}={getattr(self, name)!r}" for name in changed)


INCIDENTS = ("interrupt", "preemption", "frequency", "sleep", "overflow", "truncation", "pebs")


def draw(seed: int, **fixed: object) -> Settings:
    """Settings that fit each other and those that are given."""
    dice = random.Random(seed)
    chosen: dict[str, object] = {"seed": seed}

    def pick(name: str, *choices: object, unless: object = False) -> object:
        """The first choice is the only one if `unless` holds."""
        choice = dice.choice(choices)
        chosen[name] = fixed.get(name, choices[0] if unless else choice)
        return chosen[name]

    def maybe(name: str, one_in: int, unless: object = False) -> object:
        return pick(name, *[False] * (one_in - 1), True, unless=unless)

    kernel = maybe("kernel", 4, unless=fixed.get("tsc") is False)
    kinds = [Switches.CPU_WIDE, Switches.TRACEPOINT] if kernel else list(Switches)
    switches = pick("switches", *kinds, unless=fixed.get("tsc") is False)
    tsc = pick("tsc", True, False, unless=switches != Switches.NONE)
    pick("system_wide", bool(kernel), True, unless=not switches or switches == Switches.PER_TASK)
    pick("cpus", 1, 2, 3, 5)
    pick("copies", 1, 1, 2, 3)

    pick("first_tsc", 1 << 40, dice.getrandbits(50), (1 << 56) - 20_000, 3 << 56 | dice.getrandbits(40))
    pick("mtc_period", None, 0, 3, 3, 6, 9, unless=not tsc)
    maybe("mtc_flushes", 2)
    pick("crystal", (168, 2), (80, 1), (250, 3), (104, 2))
    cyc = pick("cyc_threshold", None, None, None, 0, 1, 5)
    pick("cycles_per_instruction", 2, 3.5, 9)

    model = pick("model", SKYLAKE, BROADWELL, GOLDMONT, ALDER_LAKE_N, ALDER_LAKE_N)
    pick("psb_bytes", 64, 256, 2048, 2048, 16384)
    maybe("long_tnt", 3)
    maybe("defers_tips", 2, unless=cyc is not None)
    pick("compresses_returns", True, True, False)
    maybe("trusts_stack", 4)
    maybe("loose_ips", 2)
    maybe("pads", 3)

    odds = {"interrupt": 0.8, "preemption": 0.8, "pebs": 0.6 * (model == ALDER_LAKE_N)}
    pick("incidents", tuple(name for name in INCIDENTS if dice.random() < odds.get(name, 0.3)))
    pick("incident_distance", 15, 100, 700)
    pick("ptwrite", "", "bare", "fup")
    maybe("event_trace", 2, unless=model != ALDER_LAKE_N)
    maybe("filtered", 6, unless=kernel)

    pick("piece_bytes", 200, 3000, 1 << 20)
    snapshots = maybe("snapshots", 6, unless=kernel)
    maybe("cuts_packets", 5, unless=snapshots)
    maybe("pipe", 4, unless=kernel or snapshots or switches == Switches.TRACEPOINT)
    maybe("hides_switch_time", 3, unless=not kernel)
    return Settings(**chosen)
