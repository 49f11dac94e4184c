"""Completion in bash, zsh and fish, and the words that it offers."""

import re
import shutil

import examples
from harness import FIXTURES, Case, tool
from shells import COMPLETION, Shell

# A | stands where Tab is pressed, and the rest of the line is what that adds.
LINES = """perfwick annot|ate
perfwick --no-p|ager
perfwick --no-pager annot|ate
perfwick stat repo|rt
perfwick stat report --inp|ut
perfwick stat record --interval-co|unt
perfwick report --hier|archy
perfwick report -i rec|orded.data
perfwick report --input=rec|orded.data
perfwick report --symfs re|sults
perfwick export -i perf.data rec|orded.data
perfwick diff perf.data rec|orded.data
perfwick export --format spe|edscope
perfwick export --format=spe|edscope
perfwick record --threads=pack|age
perfwick record -g --call-graph li|ve
perfwick record -e task-c|lock
perfwick stat -e cs,minor-f|aults
perfwick report -s comm,symo|ff
perfwick report -g graph,peri|od
perfwick script -F +pid,-srcl|ine
perfwick script --dlfilter select-|guest.so
perfwick list tracep|oint
perfwick check feature zs|td
perfwick annotate hea|vy
perfwick report -i recorded.data --comms pare|nt
perfwick flame -i recorded.data -e page-f|aults/period=1/u
perfwick record -- sha512s|um
perfwick record -e cs:u --freq=9 -- sha512s|um
perfwick record -gF 99 -o x -- sha512s|um
perfwick help annot|ate
perfwick stat -r 3 sha512s|um
perfwick stat record -o x -- sha512s|um
perfwick profile -- ./exec|utable
perfwick profile -- cat rec|orded.data
perfwick profile -- perfwick report --hier|archy
perfwick fleet pu|sh
perfwick fleet push --lab|el
perfwick fleet agent -e task-c|lock
perfwick record -F rec|
perfwick evlist --hier|"""


class InShell:
    shell: str

    def test_tab_completes(self: Case) -> None:
        shutil.copy(FIXTURES / "embedded-1/fp.data", self.folder / "perf.data")
        shutil.copy(FIXTURES / "x86_64/fields.data", self.folder / "recorded.data")
        (self.folder / "results").mkdir()
        (self.folder / "executable").touch(0o755)
        shell = Shell(self, self.shell)
        for line in LINES.splitlines():
            words = shell.complete(line.partition("|")[0])
            self.assertEqual(" ".join(words).rstrip("=/,"), line.replace("|", ""))

    def test_a_name_from_a_recording_stays_text(self: Case) -> None:
        recording = (FIXTURES / "x86_64/fp.data").read_bytes()
        (self.folder / "perf.data").write_bytes(recording.replace(b"parent\0\0", b"p$(>x)y\0"))
        name = "p$(>x)y"
        shell = Shell(self, self.shell)
        self.assertEqual(shell.complete("perfwick report --comms p")[-1].rstrip(","), name)
        self.assertNotIn("x", self.files())


class Bash(InShell, Case):
    shell = "bash"


class Zsh(InShell, Case):
    shell = "zsh"


class Fish(InShell, Case):
    shell = "fish"


class Words(Case):
    """Those that are listed in tools/manual, and not asked of perfwick."""

    def offered(self) -> dict[tuple[str, str], list[str]]:
        script = (COMPLETION / "perfwick").read_text()
        lists = dict(re.findall(r"""\[(\w+)\]='printf "%s\\n" ([\w ,-]+)'""", script))
        rows = re.findall(r"\['perfwick ([\w -]+):(--[\w-]+)'\]='\w+ \w+ (\w+)'", script)
        return {(command, option): lists[name].split() for command, option, name in rows if name in lists}

    def test_each_is_taken(self) -> None:
        offered = self.offered()
        self.assertGreater(len(offered), 20)
        once = {tuple(words): key for key, words in offered.items()}
        for words, (command, option) in once.items():
            for word in words:
                self.wick(*command.split(), f"{option}={word}", "--help")

    def test_none_is_missing_that_a_refusal_lists(self) -> None:
        shutil.copy(FIXTURES / "x86_64/fp.data", self.folder / "perf.data")
        shutil.copy(FIXTURES / "x86_64/fp.data", self.folder / "perf.data.old")
        offered = self.offered()
        pairs = """report --sort  diff --sort  script --fields  export --format  report --cut-stacks
            annotate --percent-type  record --branch-filter  stat --metrics"""
        for command, option in re.findall(r"(\w+) (--\S+)", pairs):
            refusal = self.attempt(command, f"{option}=?", *["true"] * (command in ("record", "stat"))).err
            listed = re.split(r"are:|known:|one of:?|choose|are only", refusal)[-1].partition(", and the")[0]
            words = set(re.findall(r"[\w-]+", listed)) - {"and", "or"}
            self.assertCountEqual(words, offered[command, option])

    def test_every_option_is_offered_in_every_shell(self) -> None:
        bash, zsh = (COMPLETION / "perfwick").read_text(), (COMPLETION / "_perfwick").read_text()
        for command in examples.all_commands():
            wanted = {*examples.options_of(command), "-h", "--help"}
            (in_bash,) = re.findall(rf"\['perfwick {command}:options'\]='(.*)'", bash)
            self.assertCountEqual(in_bash.split(), wanted, command)
            function = zsh.partition(f"\n__perfwick_{command.replace(' ', '_')}()")[2].partition("\n}")[0]
            self.assertCountEqual(re.findall(r"'\*(-\w|--[\w-]*\w)[=+-]*\[", function), wanted, command)
            ask = f"source {COMPLETION}/perfwick.fish; complete -C 'perfwick {command} -'"
            in_fish = self.call(tool("fish"), "--no-config", "-c", ask).out
            self.assertEqual(set(re.findall(r"(?m)^-[\w-]+", in_fish)), wanted, command)
