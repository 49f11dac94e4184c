"""What the tests of the build-ID store share."""

import re
import shutil
from pathlib import Path

from harness import Case, Word, tool
from programs import build
from samples import read_samples


def build_id(case: Case, binary: Word) -> str:
    found = re.search(r"Build ID: (\w+)", case.call(tool("readelf"), "-n", binary).out)
    assert found, f"{binary} has no build ID"
    return found[1]


def copy_program(case: Case, *flags: str, name: str = "shares") -> Path:
    (case.folder / name).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(build("shares.c", *flags), case.folder / name))


def record(case: Case, program: Path, *options: Word, event: str = "cpu-clock:u") -> None:
    """Leaves the store empty."""
    case.wick("record", "-e", event, *options, "--", program, 60)
    shutil.rmtree(case.folder / ".debug", ignore_errors=True)


def is_named(case: Case, *options: Word, reader: str | None = None) -> bool:
    samples = read_samples(case, *options, reader=reader) if reader else read_samples(case, *options)
    return {"heavy", "light"} <= {sample.functions[0] for sample in samples}


def tree(folder: Path) -> dict[str, str]:
    """Every file and link, but for perf's lists of probes, with the targets of the links."""
    return {
        str(path.relative_to(folder)): str(path.readlink()) if path.is_symlink() else ""
        for path in folder.rglob("*")
        if (path.is_symlink() or path.is_file()) and path.name != "probes"
    }
