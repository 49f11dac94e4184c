"""A library that is loaded on demand may be absent or broken. Only the job that needs it fails, and says why."""

from harness import FIXTURES, Case, Result, Word, succeed, tool


class BrokenLibrary(Case):
    def with_stand_in(self, name: str, *words: Word, needs: str | None = None) -> Result:
        """The stand-in has none of the library's functions, and may need another library, which is gone."""
        (self.folder / "empty.c").write_text("int nothing;\n")
        link = [tool("cc"), "-shared", "empty.c", "-Wl,--no-as-needed", "-o"]
        if needs:
            succeed([*link, needs], self.folder)
        succeed([*link, name, *(["-L.", f"-l:{needs}"] if needs else [])], self.folder)
        if needs:
            (self.folder / needs).unlink()
        return self.attempt(*words, env={"LD_LIBRARY_PATH": str(self.folder)})

    def test_a_missing_function_is_named(self) -> None:
        result = self.with_stand_in("libpfm.so.4", "list", "pfm")
        self.assert_refused(result, "needs libpfm.so.4, which cannot be loaded")
        self.assertRegex(result.err, "pfm_initialize; install libpfm4")

    def test_a_library_that_it_needs_is_named(self) -> None:
        result = self.with_stand_in("libpfm.so.4", "list", "pfm", needs="libgone.so.1")
        self.assert_refused(result, "libgone.so.1")

    def test_other_jobs_do_without(self) -> None:
        recording = FIXTURES / "waiting-1" / "sampled.data"
        result = self.with_stand_in("libpfm.so.4", "evlist", "-f", "-i", recording)
        self.assertIn("cpu-clock", result.out)
