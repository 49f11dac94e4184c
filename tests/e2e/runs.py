"""Recordings of workloads/stages.c. They count page faults, which a busy machine leaves as they are."""

import functools
import shutil
import tempfile
from pathlib import Path

from harness import PERFWICK, Word, common_folder, succeed
from programs import FRAME_POINTERS, SamplingCase, build

FAULTS = 8000
# Each function's faults in a run.
STAGES = {"scan": 3200, "parse": 2000, "check": 1600, "emit": 800, "tidy": 400}
# The buffer holds a whole run, so no sample is lost.
EVERY_FAULT: tuple[Word, ...] = ("-q", "-e", "page-faults:u", "-c", 1, "-m", 128)
SLOWER, REWRITTEN = "-DEXTRA=10", "-DREWRITTEN"


def stages(*flags: str) -> Path:
    return build("stages.c", *FRAME_POINTERS, "-mno-omit-leaf-frame-pointer", *flags)


@functools.cache
def recorded_runs(count: int, *flags: str) -> Path:
    """A folder of runs with call chains and a sample for every second fault. It must not be changed."""
    folder = Path(tempfile.mkdtemp(dir=common_folder()))
    for run in range(count):
        words = [PERFWICK, "record", *EVERY_FAULT, "-c", 2, "-g", "-o", f"{run}.data"]
        succeed([*words, "--", stages(*flags), "faults", FAULTS], folder)
    return folder


class RunsCase(SamplingCase):
    def runs(self, name: str, count: int, *flags: str, first: int = 0) -> list[str]:
        """Fills a folder with runs of one build. Different numbers are different runs."""
        source = recorded_runs(20 if not flags else 10, *flags)
        (self.folder / name).mkdir()
        paths = [f"{name}/{run}.data" for run in range(first, first + count)]
        for path in paths:
            shutil.copyfile(source / Path(path).name, self.folder / path)
        return paths

    def record(
        self, output: str, program: Word, *options: Word, recorder: Word = PERFWICK, faults: int = FAULTS
    ) -> str:
        """Samples every fault. It fills another build-ID store, so a binary that is removed is gone."""
        words = [recorder, "record", *EVERY_FAULT, *options, "-o", output, "--", program, "faults", faults]
        self.call(*words, env={"HOME": str(common_folder())})
        return output

    def copy(self, program: Path, path: str) -> Path:
        (self.folder / path).parent.mkdir(exist_ok=True)
        return Path(shutil.copy(program, self.folder / path))
