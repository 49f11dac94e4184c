"""Folders to give perf and perfwick as SYSFS_PATH, from the descriptions in fixtures/machines."""

from pathlib import Path

DESCRIPTIONS = Path(__file__).resolve().parent.parent / "fixtures/machines"


def mock_sysfs(folder, machine):
    """Fills the folder with what /sys holds on the machine "base", "intel", "atom" or "hybrid", and returns it."""
    place = Path(folder)
    for name in ("base", machine):
        for line in (DESCRIPTIONS / f"{name}.txt").read_text().splitlines():
            if line.startswith("["):
                place = Path(folder, line.strip("[]"))
            elif line and not line.startswith("#"):
                file, _, contents = line.partition(" ")
                (place / file).parent.mkdir(parents=True, exist_ok=True)
                (place / file).write_text(contents + "\n")
    return folder
