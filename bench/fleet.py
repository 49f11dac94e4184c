"""Measures a fleet: pushing, storing and querying with a ClickHouse server on this machine, and the agent."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.process import PATIENT_LIMIT, Command, Cost, Failure, measure, output_of, running, typical
from bench.profilers import Lineup
from bench.recordings import Recordings, python_workload, scaled
from bench.table import print_table

sys.path.append(str(Path(__file__).resolve().parent.parent / "tools"))
import local_clickhouse
from local_clickhouse import Server

NAMES = ("dwarf", "fp")
SAMPLES, PUSHED_SAMPLES = 100_000_000, 2_000_000
AGENT_HERTZ, CPUS_LIKE, INTERVALS = 19, 32, 3


@contextmanager
def fleet(lineup: Lineup, scratch: Path) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        server = Server(Path(folder))
        try:
            server.start()
            output_of([lineup.perfwick.path, "fleet", "init", "--url", server.url])
            yield server
        except local_clickhouse.Failure as failure:
            raise Failure(str(failure)) from None
        finally:
            server.stop(signal.SIGKILL)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def number(server: Server, sql: str) -> int:
    return int(server.ask(sql))


def stored(server: Server, table: str) -> tuple[int, int]:
    """Its rows and their bytes on the disk, once they are merged."""
    server.ask(f"OPTIMIZE TABLE perfwick.{table} FINAL")
    rows, size = server.ask(f"SELECT sum(rows), sum(bytes_on_disk) FROM system.parts WHERE active AND table = '{table}'").split()
    return int(rows), int(size)


def push(lineup: Lineup, server: Server, path: Path, scale: float) -> None:
    """As one host after another, each with a process of its own, and so with all its stacks and names."""
    assert server.process
    words: Command = [lineup.perfwick.path, "fleet", "push", "--url", server.url, "--ended", "1d", "-f", "-i", path]
    costs, before = list[Cost](), cpu_seconds(server.process.pid)
    while (samples := number(server, "SELECT sum(samples) FROM perfwick.samples_v1")) < scaled(PUSHED_SAMPLES, scale):
        costs.append(measure([*words, "--label", f"host={len(costs)}"], PATIENT_LIMIT))
    cost, each = typical(costs), samples // len(costs)
    served = (cpu_seconds(server.process.pid) - before) / len(costs)
    print(f"  {len(costs)} pushes of {each:,} samples: {cost.seconds:.2f} s each, or {each / cost.seconds:,.0f} samples a second")
    print(f"  each took {cost.cpu_seconds:.2f} s of CPU and {cost.peak_mib:.0f} MiB, and {served:.2f} s of the server's")


def multiply(server: Server, wanted: int) -> int:
    """Lets the server repeat all pushes, a minute later each time, until it has so many samples.

    Exact copies would compress and add up too well, so each row of a copy gets a stack that is drawn at random.
    """
    each = number(server, "SELECT sum(samples) FROM perfwick.samples_v1")
    copies, stacks = -(-wanted // each), number(server, "SELECT count() FROM perfwick.stacks_v1")
    numbered = "SELECT rowNumberInAllBlocks() AS lot, stack AS drawn FROM perfwick.stacks_v1"
    server.ask(f"CREATE TABLE perfwick.lots ENGINE = Log AS {numbered}")
    changes = {name: f"{name} + n * 4096" for name in ("recording", "attempt", "part")}
    changes |= {name: f"{name} + 60000 * n" for name in ("begin_ms", "end_ms")}
    changes |= {"hour": "intDiv(toUInt32(bucket) + 60 * n, 3600)", "bucket": "bucket + 60 * n"}
    changes |= {"buckets": "arrayMap(b -> b + 60 * n, buckets)", "stack": "drawn"}
    drawing = f"(SELECT *, toUInt64(rand64() % {stacks}) AS lot FROM perfwick.first) ANY LEFT JOIN perfwick.lots USING lot"
    for table, source in (("samples_v1", drawing), ("pushes_v1", "perfwick.first")):
        names = server.ask(f"SELECT name FROM system.columns WHERE database = 'perfwick' AND table = '{table}'")
        columns = ", ".join(changes.get(name, name) for name in names.decode().split())
        server.ask(f"CREATE TABLE perfwick.first ENGINE = Log AS SELECT * FROM perfwick.{table}")
        for copy in range(1, copies):
            moved = re.sub(r"\bn\b", str(copy), columns)
            server.ask(f"INSERT INTO perfwick.{table} SELECT {moved} FROM {source}")
        server.ask("DROP TABLE perfwick.first")
    return each * copies


def run(name: str, lineup: Lineup, recordings: Recordings, runs: int, scratch: Path) -> None:
    if not local_clickhouse.find_program():
        print("  skipped: there is no clickhouse-server")
        return
    with fleet(lineup, scratch) as server:
        push(lineup, server, recordings.get_cached(name), recordings.scale)
        stored(server, "stacks_v1")
        samples = multiply(server, scaled(SAMPLES, recordings.scale))
        rows = [["table", "rows", "bytes a row", "bytes a sample"]]
        for table in ("samples_v1", "stacks_v1", "frames_v1", "pushes_v1"):
            count, size = stored(server, table)
            rows.append([table, f"{count:,}", f"{size / count:,.1f}", f"{size / samples:.2f}"])
        print_table(rows)
        ours: Command = [lineup.perfwick.path]
        folded = output_of([*ours, "export", "--format", "jsonl", "--max-stack", "1", "--url", server.url])
        if sum(map(int, re.findall(r'"samples":(\d+)', folded))) != samples:
            raise Failure("the fleet does not give back the samples that it was given")
        rows = [[f"{samples:,} samples", f"median of {runs}", "CPU here", "peak memory"]]
        for words in ("report --no-children -g none", "export --format folded", "diff --until 1435m --vs --since 1435m"):
            cost = typical([measure([*ours, *words.split(), "--url", server.url], PATIENT_LIMIT) for _ in range(runs)])
            rows.append([words, f"{cost.seconds:.2f} s", f"{cost.cpu_seconds:.2f} s", f"{cost.peak_mib:.0f} MiB"])
        print_table(rows)


def resident_mib(pid: int, key: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{key}:")[2].split()[0]) / 1024


def run_agents(lineup: Lineup, scale: float, scratch: Path) -> None:
    """Both watch one busy Python process. The second takes as many samples as it would on many busy CPUs."""
    if not local_clickhouse.find_program():
        print("  skipped: there is no clickhouse-server")
        return
    interval = scaled(60, scale)
    with fleet(lineup, scratch) as server, ExitStack() as stack:
        workload = subprocess.Popen(python_workload(1000), stdout=subprocess.DEVNULL)
        stack.callback(workload.wait)
        stack.callback(workload.kill)
        agents = {}
        for cpus in (1, CPUS_LIKE):
            words = f"fleet agent --interval {interval}s -F {AGENT_HERTZ * cpus} -p {workload.pid} --label cpus={cpus}"
            agent = stack.enter_context(running([lineup.perfwick.path, *words.split(), "--url", server.url], PATIENT_LIMIT, subprocess.DEVNULL))
            stack.callback(agent.terminate)
            agents[cpus] = agent.pid
        lasted = (INTERVALS + 0.25) * interval + 1
        time.sleep(lasted)
        rows = [[f"agent, for {lasted:.0f} s", "samples", "rows", "new stacks", "of a core", "memory", "at most"]]
        for cpus, pid in agents.items():
            series = f"series IN (SELECT series FROM perfwick.pushes_v1 WHERE has(labels, 'cpus={cpus}'))"
            counts = [*server.ask(f"SELECT sum(samples), count(), uniqExact(stack) FROM perfwick.samples_v1 WHERE {series}").split()]
            sizes = [f"{resident_mib(pid, key):.0f} MiB" for key in ("VmRSS", "VmHWM")]
            rows.append([f"like {cpus} busy CPUs", *(f"{int(count):,}" for count in counts), f"{cpu_seconds(pid) / lasted:.2%}", *sizes])
        print_table(rows)
