"""Tables and spools of format 1 stay readable, and what is pushed today gets the ids that it got then."""

import os
import re
import shutil
import signal

from fleets import FleetCase
from harness import FIXTURES, PERFWICK
from installed import PROJECT
from programs import build, need_sampling

STORED = FIXTURES / "fleet-1"


class FormatOne(FleetCase):
    def init(self, *words: object) -> str:
        server = self.servers[0]
        server.ask(f"CREATE DATABASE `{self.database}`")
        for statement in STORED.glob("*.sql"):
            table = f"`{self.database}`.{statement.stem}"
            server.ask(statement.read_text().replace("{table}", table))
            server.ask(f"INSERT INTO {table} FORMAT TSV", statement.with_suffix(".tsv").read_bytes())
        return ""

    def test_it_reads_as_it_did_before_and_after_init(self) -> None:
        for _ in range(2):
            self.assertEqual(self.wick("export", "--format", "folded", *self.url).data, (STORED / "all.folded").read_bytes())
            self.wick("fleet", "init", *self.url)
        self.assertEqual(self.in_fleet("--where", "host=a"), self.folded("-f", "-i", FIXTURES / "embedded-1/fp.data"))

    def test_ids_are_the_same(self) -> None:
        keys = {"stacks_v1": "series, stack", "frames_v1": "binary_id, file_offset, is_return", "binaries_v1": "binary_id"}
        ask = lambda: [self.servers[0].ask(f"SELECT uniqExact({key}) FROM `{self.database}`.{t}") for t, key in keys.items()]
        before = ask()
        words = ["-f", "--label", "host=a", "--label", "service=fixture", "--ended", "1h", "-i", FIXTURES / "embedded-1/fp.data"]
        self.assertIn("was there already", self.push(*words))
        self.assertEqual(ask(), before)

    def test_its_spool_is_pushed(self) -> None:
        need_sampling()
        shutil.copytree(STORED / "spool", self.folder / "spool")
        self.wick("fleet", "agent", *self.url, "--spool", "spool", "-e", "cpu-clock", "--", "true")
        where = ["--where", "service=spooled", "--since", "2026-12-01T11:59Z", "--until", "2026-12-01T12:01Z"]
        self.assertEqual(self.in_fleet(*where), self.in_fleet("--where", "host=a"))


class Manual(FleetCase):
    def test_the_first_try(self) -> None:
        """The commands of the manual's first block, on a port that is free."""
        need_sampling()
        block = re.search(r"(?s)```\n(.*?)```", (PROJECT / "docs/fleet.md").read_text())[1]
        self.servers[0].stop(signal.SIGKILL)
        port = str(self.servers[0].http_port)
        (self.folder / "bin").mkdir()
        os.symlink(PERFWICK, self.folder / "bin/perfwick")
        os.symlink(PROJECT / "tools", self.folder / "tools")
        os.symlink(build("shares.c"), self.folder / "shares")
        first, *others = block.replace("18123", port).replace("./program", "./shares 100").splitlines()
        server = self.start(*first.partition("&")[0].split(), "--port", port)
        server.wait_for("is ready")
        result = self.call("sh", "-ec", "\n".join(others), env={"PATH": f"{self.folder}/bin:{os.environ['PATH']}"})
        self.assertIn("heavy", result.out.rpartition("# Samples")[2])
        os.kill(server.pid, signal.SIGTERM)
        self.assertEqual(server.finish().status, 0)

    def test_every_column_is_documented_and_the_query_runs(self) -> None:
        manual = (PROJECT / "docs/fleet-tables.md").read_text()
        columns = self.servers[0].ask(f"SELECT table, name FROM system.columns WHERE database = '{self.database}'")
        self.assertEqual([word for word in set(columns.decode().split()) if f"`{word}`" not in manual], [])
        self.push("--label", "service=web", "-i", self.script())
        query = re.search(r"(?s)```sql\n(.*?)```", manual)[1].replace("perfwick.", f"`{self.database}`.")
        self.assertEqual(self.servers[0].ask(query).split()[::2], [b"host=one"])
