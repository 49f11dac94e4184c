"""Removes the intended differences between perfwick's text and perf's."""

import itertools
import re

# A row of a report, and the call graph below it.
ROW = re.compile(r"^(?= {3,5}\d+\.\d\d%  )", re.MULTILINE)


def comparable(text: str) -> list[str]:
    """Drops a report's first line and the tip at its end, and sorts the rows that tie."""
    text = re.sub(r"\A# (To display the perf.data header|Add --header).*\n", "", text)
    text = re.sub(r"#\n# \((Tip:|Cannot load tips)(.*\n)+?#\n\Z", "", text)
    lines: list[str] = []
    for table in re.split(r"^(?=# Samples: )", text, flags=re.MULTILINE):
        head, *rows = (part.rstrip("\n") for part in ROW.split(table))
        lines += head.splitlines()
        for _, ties in itertools.groupby(rows, lambda row: row.split()[0]):
            lines += "\n".join(sorted(ties)).splitlines()
    return lines


def report_lines(text: str) -> list[str]:
    """The same for any layout of a report, whose rows stay in their order."""
    text = re.sub(r"(?m)^# (To display the perf.data header|Add --header).*\n", "", text)
    return re.sub(r"#\n# \((Tip:|Cannot load tips)(.*\n)+?#\n", "", text).splitlines()
