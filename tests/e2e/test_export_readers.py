"""Each export is opened by the program that it is for, which must find the totals of `report`."""

import base64
import json
import re
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from browser import Browser
from harness import FIXTURES, Case, Word, tool, wait_until
from perfdata import USER, Entry, Event
from perfdata_writer import Form, Writer
from pinned import from_conda, from_npm
from readelf import describe
from test_export import FIELDS, fixture

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
RECORDING = fixture("x86_64/fp")
# As a recording has a name, and as an export must.
HOSTILE = b"</script>\"'\\;\n\x1b\xff".decode(errors="surrogateescape")
TAMED = "</script>\"'\\;??\ufffd"


class Readers(Case):
    def export(self, name: str, *words: Word) -> Path:
        self.wick("export", "--format", name, "-o", f"out.{name}", *(words or RECORDING))
        return self.folder / f"out.{name}"

    def reported(self, column: str, *words: Word) -> Counter[str]:
        """Milliseconds by function, with its callees or without."""
        how = ["-g", "none", "--children", "--show-total-period", "--sort", "sym", *words]
        text, found = self.wick("report", *RECORDING, *how).out, Counter[str]()
        total = int(re.search(r"approx.\): (\d+)", text)[1])
        for share, period, name in re.findall(r"^ *([\d.]+)% +[\d.]+% +(\d+) +\[.\] (\w+)", text, re.M):
            found[name] += round((int(period) if column == "self" else float(share) * total / 100) / 1e6)
        return +found

    def hostile(self) -> list[Word]:
        """One sample, whose thread, binary and function have such names."""
        out, raw = Writer(Form(), Event(FIELDS)), HOSTILE.encode(errors="surrogateescape")
        binary, filler = describe(FIXTURES / "x86_64/symfs/tmp/fixture/parent"), "N" * len(raw)
        path = self.folder / "root" / HOSTILE
        path.parent.mkdir(parents=True)
        self.call("objcopy", "-g", "--redefine-sym", f"heavy={HOSTILE}", binary.path, path)
        out.name(7, filler)
        out.map(7, 0x1000, 0x1000, f"/{filler}", binary.build_id)
        out.sample(7, 10**6, ip := Entry(0x1000 + binary.within("heavy").value), [USER, ip])
        (self.folder / "perf.data").write_bytes(bytes(out).replace(filler.encode(), raw))
        return ["--symfs", "root"]


class FlameGraph(Readers):
    def boxes(self, *words: Word) -> Counter[str]:
        if not FLAMEGRAPH.exists():
            self.skipTest("libdevel-nytprof-perl is not installed")
        picture = ElementTree.fromstring(
            self.call(tool("perl"), FLAMEGRAPH, self.export("folded", *words)).data
        )
        titles = (
            re.match(r"(.*) \(([\d,]+) samples", title.text) for title in picture.findall(".//{*}title")
        )
        return sum(
            (Counter({title[1]: int(title[2].replace(",", "")) // 10**6}) for title in titles), Counter()
        )

    def test_totals(self) -> None:
        boxes, expected = self.boxes(*RECORDING, "--no-inline"), self.reported("total", "--no-inline")
        for name in ("work", "heavy", "light"):
            self.assertEqual(boxes[name], expected[name])
        self.assertEqual(boxes["all"], self.reported("self").total())

    def test_names(self) -> None:
        """The script itself turns angle brackets into round ones."""
        self.assertEqual(
            self.boxes(*self.hostile()), {"all": 1, TAMED.translate(str.maketrans(";<>", ":()")): 2}
        )


class Pprof(Readers):
    def pprof(self, *words: Word) -> str:
        result = self.call(tool("go"), "tool", "pprof", *words, "out.pprof")
        self.assertEqual(result.err, "")
        return result.out

    def top(self, *words: Word) -> tuple[Counter[str], Counter[str]]:
        text = self.pprof("-top", "-unit=ms", "-nodefraction=0", *words)
        rows = re.findall(r"^ *(\d+)m?s? +\S+% +\S+% +(\d+)ms +\S+% +(.*?)(?: \(inline\))?$", text, re.M)
        return +Counter({name: int(own) for own, _, name in rows}), Counter(
            {name: int(all) for _, all, name in rows}
        )

    def test_totals_labels_mappings_and_lines(self) -> None:
        self.export("pprof")
        self.assertEqual(
            self.top("-noinlines"), (self.reported("self"), self.reported("total", "--no-inline"))
        )
        self.assertEqual(self.top()[1], self.reported("total"))
        self.assertEqual(
            self.top("-noinlines", "-tagfocus=comm=child")[0], self.reported("self", "-c", "child")
        )
        self.assertRegex(self.pprof("-tags"), r"(?s)pid: Total.*tid: Total")
        lines = Counter[str]()
        for name, time in self.top("-lines")[0].items():
            lines[name.rsplit("/")[-1]] += time
        rows = self.wick(
            "report", *RECORDING, "-q", "--no-children", "-g", "none", "-F", "sample,srcline"
        ).out
        self.assertEqual(lines, {line: int(count) for count, line in re.findall(r"(\d+) +(\S+)", rows)})
        parent = describe(FIXTURES / "x86_64/symfs/tmp/fixture/parent")
        self.assertRegex(
            self.pprof("-raw"), rf"Mappings\n1: \S+ /tmp/fixture/parent {parent.build_id.hex()} "
        )

    def test_addresses_fit_the_binary(self) -> None:
        self.export("pprof", *RECORDING, "-c", "parent")
        listing = self.pprof("-disasm=heavy", "-unit=ms", FIXTURES / "x86_64/symfs/tmp/fixture/parent")
        found = {
            address: int(time) for time, address in re.findall(r"^ +(\d+)ms +\d+ms +(\w+):", listing, re.M)
        }
        sampled = self.wick("script", *RECORDING, "-G", "-F", "ip", "-c", "parent", "-S", "heavy").out
        self.assertEqual(found, Counter(sampled.split()))

    def test_names(self) -> None:
        self.export("pprof", *self.hostile())
        self.assertEqual(self.top()[0], {TAMED: 1})
        self.assertEqual(self.pprof("-raw").count(TAMED), 3)


class Firefox(Readers):
    def load(self, *words: Word) -> None:
        """`profiler-cli load` gives its daemon only half a second to start, so that is run here."""
        self.program = [tool("node"), from_npm(".bin/profiler-cli")]
        sessions = Path(
            self.enterContext(tempfile.TemporaryDirectory(dir="/tmp"))
        )  # a socket's path is short
        self.environment = {"PROFILER_CLI_SESSION_DIR": str(sessions)}
        path = self.export("firefox", *words)
        daemon = self.start(*self.program, "--daemon", path, "--session", "one", env=self.environment)
        log = sessions / "one.log"
        wait_until(
            lambda: daemon.process.poll() is not None
            or log.exists()
            and re.search("loaded|ERROR", log.read_text()),
            "the profile is loaded",
        )

    def functions(self, thread: int) -> tuple[str, Counter[str], Counter[str]]:
        words = ["thread", "functions", "--json", "--session", "one", "--thread", f"t-{thread}"]
        answer = json.loads(self.call(*self.program, *words, env=self.environment).out)
        own, total = (
            Counter({f["name"]: f[key] for f in answer["functions"]})
            for key in ("selfSamples", "totalSamples")
        )
        return answer["friendlyThreadName"], +own, total

    def test_totals(self) -> None:
        self.load()
        for thread, comm in enumerate(("parent", "child")):
            name, own, total = self.functions(thread)
            self.assertEqual((name, total), (comm, self.reported("total", "-c", comm)))
            self.assertEqual(own.total(), self.reported("self", "-c", comm).total())

    def test_names(self) -> None:
        self.load(*self.hostile())
        self.assertEqual(self.functions(0)[:2], (TAMED, {TAMED: 1}))


class Speedscope(Readers):
    @classmethod
    def setUpClass(cls) -> None:
        cls.page = from_npm("speedscope") / "dist/release/index.html"
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def text_with(self, wanted: str) -> str:
        wait_until(
            lambda: wanted in (self.browser.evaluate("document.body?.innerText") or ""), f"{wanted} shows"
        )
        return self.browser.evaluate("document.body.innerText")

    def table(self, path: Path) -> dict[str, tuple[str, str]]:
        """Hands the file over as speedscope's command does. Returns each function's total and own time."""
        script = self.folder / f"{path.name}.js"
        script.write_text(
            f"speedscope.loadFileFromBase64('x.json', '{base64.b64encode(path.read_bytes()).decode()}')"
        )
        (blank := self.folder / "blank.html").touch()
        self.browser.open(blank)
        self.browser.send("Page.navigate", url=f"{self.page.as_uri()}#localProfilePath={script}")
        self.text_with("Sandwich")
        self.browser.press("3")
        rows = re.findall(r"^(\S+) \(.*\n\t(\S+) \(.*\n\t(.*)", self.text_with("Symbol Name"), re.M)
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        return {name: (total, own) for total, own, name in rows}

    def test_totals(self) -> None:
        found = {name: total for name, (total, _) in self.table(self.export("speedscope")).items()}
        self.assertEqual(
            found, {name: f"{n}.00ms" for name, n in self.reported("total", "-c", "parent").items()}
        )

    def test_names(self) -> None:
        words = self.hostile()
        for name in ("speedscope", "trace"):
            self.assertEqual(self.table(self.export(name, *words)), {TAMED: ("1.00ms", "1.00ms")})

    def test_calls_of_a_hardware_trace(self) -> None:
        words = fixture("intel-pt/timing")
        ran = set(self.wick("script", *words, "--itrace=i1i", "-F", "ip,sym").out.split()[1::2])
        self.assertEqual(self.table(self.export("trace", *words)).keys(), ran | {"[not traced]"})
        self.assertEqual(
            [each for each in self.browser.seen("Runtime.consoleAPICalled") if each["type"] == "warning"], []
        )


class Queries(Readers):
    def duckdb(self, query: str) -> dict[str, int]:
        rows = json.loads(self.call(from_conda("duckdb"), "-json", "-c", query).out)
        return {row["name"]: int(row["ms"]) for row in rows}

    def test_duckdb(self) -> None:
        self.export("jsonl")
        query = "select function as name, sum(period) // 1000000 as ms from 'out.jsonl' group by 1"
        self.assertEqual(self.duckdb(query), self.reported("self"))
        frames = (
            "(select period, unnest(list_distinct([f.function for f in stack])) as function from 'out.jsonl')"
        )
        self.assertEqual(self.duckdb(query.replace("'out.jsonl'", frames)), self.reported("total"))
        self.export("jsonl", *self.hostile())
        self.assertEqual(self.duckdb(query), {TAMED: 1})

    def test_jq(self) -> None:
        program = "reduce inputs as $sample ({}; .[$sample.function] += $sample.period / 1e6)"
        self.assertEqual(
            json.loads(self.call(tool("jq"), "-n", program, self.export("jsonl")).out), self.reported("self")
        )
        names = self.call(tool("jq"), "-r", ".comm, .function, .path", self.export("jsonl", *self.hostile()))
        self.assertEqual(names.out, f"{TAMED}\n{TAMED}\n/{TAMED}\n")
