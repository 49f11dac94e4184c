"""The instructions that annotate shows, against objdump's."""

import itertools
import re
from pathlib import Path

from harness import FIXTURES, tool
from listings import ListingCase
from programs import build

X86_FORMS = """
divl (%rcx); incq 8(%r13); shlb %cl,(%rax); sar %eax; movb $0x81,(%rbp); and $-16,%rsp; push $-1
movabs $0x123456789a,%rax; movabs 0x123456789a,%al; movzbl (%rax,%rbx,4),%ecx; movswq %ax,%rbx
movslq %eax,%rdx
cltq; cqto; lea 0(,%rbx,8),%r12; mov %fs:0x28,%rax; imul $-3,%rax,%rbx; enter $8,$1; lock cmpxchg %ecx,(%rdx)
sete %al; cmovae %eax,%ebx; call *8(%rax); notrack jmp *%rax; nopl 0(%rax,%rax,1); crc32b (%rax),%ecx
flds (%rax); fldt (%rax); fildll (%rax); fsubp; fsubrp; fdiv %st,%st(2); fdiv %st(2),%st; fnstcw (%rax)
cvtsi2sdq (%rax),%xmm0; movsd (%rax),%xmm1; cmpltsd %xmm1,%xmm0; vcmpge_oqps %ymm1,%ymm2,%ymm3
vcvtpd2psy (%rax),%xmm0; vmovdqu8 (%rsi),%zmm0{%k1}{z}; vaddps (%rax){1to16},%zmm1,%zmm2
vaddpd {rz-sae},%zmm1,%zmm2,%zmm3; vpcmpnequb %ymm1,%ymm2,%k1{%k2}; vpgatherdd %ymm1,(%rax,%ymm2,4),%ymm3
1: jrcxz 1b; xbegin 1b; ret
"""
ORDERS = ("", "a", "l", "al")
ARM64_FORMS = [
    *(
        f"{name}{order}{size} w1, w2, [x3]"
        for name in ("cas", "swp", "ldadd")
        for order in ORDERS
        for size in "bh"
    ),
    *(f"ld{name}al x1, x30, [sp]" for name in "add clr eor set smax smin umax umin".split()),
    *(f"casp{order} {r}2, {r}3, {r}4, {r}5, [x0]" for order in ORDERS for r in "wx"),
    *(
        f"mov{kind} {r}1, #{n}, lsl #{s}"
        for kind, r, n, s in itertools.product("zn", "wx", (5, 0x8000), (0, 16))
    ),
    *"cas xzr, x1, [x2]; stadd w1, [x2]; stsetl x1, [x2]; ldadda w1, wzr, [x2]; ldapr x0, [x1]".split("; "),
    *"ldaprb w0, [x1]; paciasp; autibsp; bti c; bti jc; xpaclri; retaa; 1: cbz x0, 1b; tbnz w1, #3, 1b".split(
        "; "
    ),
    *"b.ne 1b; bl forms; blr x1; br x2; ret".split("; "),
]


def plain(text: str) -> str:
    """Without what the two are known to spell differently, though they mean the same."""
    text = re.sub(r"\s*//.*|^(data16 )*cs (?=nop)|,%eiz,1|@@?[A-Z][\w.]*", "", text)
    text = re.sub(r"(?<=\b(?:adrp|larl)\s)(.*, ?)#?(?:0x)?(\w+).*", r"\1\2", text)
    text = re.sub(r"#(-?0x[0-9a-f]+)", lambda found: f"#{int(found[1], 16)}", text)
    text = re.sub(r"\bcc\b", "lo", re.sub(r"\bcs\b", "hs", text))
    return re.sub(r"\s+", " ", text.replace(", ", ",")).replace("xchg %ax,%ax", "nop").strip()


class Instructions(ListingCase):
    def read_both(self, path: Path, prefix: str) -> tuple[dict[int, str], dict[int, str]]:
        self.sample_everywhere(path)
        ours = {address: text for one in self.annotate() for address, text in one.instructions.items()}
        dump = self.call(tool(f"{prefix}objdump"), "-d", "--no-show-raw-insn", path).out
        theirs = {int(address, 16): text for address, text in re.findall(r"(?m)^ *(\w+):\t(.*)", dump)}
        self.assertGreater(len(ours), 30)
        return ours, theirs

    def assert_as_objdump(self, path: Path, prefix: str = "") -> None:
        ours, theirs = self.read_both(path, prefix)
        # objdump gives any address the nearest name, and has its own choice among several.
        ignored = " # .*"
        for address, text in ours.items():
            found, wanted = (re.sub(ignored, "", plain(t)) for t in (text, theirs.get(address, "")))
            self.assertEqual(found, wanted, hex(address))

    def assemble(self, prefix: str, forms: str, *flags: str) -> Path:
        source = f".globl forms\n.type forms, %function\nforms:\n{forms}\n.size forms, . - forms\n"
        (self.folder / "forms.s").write_text(source)
        self.call(tool(f"{prefix}as"), *flags, "forms.s", "-o", "forms.o")
        self.call(tool(f"{prefix}ld"), "--build-id", "-e", "forms", "forms.o", "-o", "forms")
        return self.folder / "forms"

    def test_x86_64(self) -> None:
        self.assert_as_objdump(self.assemble("x86_64-linux-gnu-", X86_FORMS), "x86_64-linux-gnu-")

    def test_what_only_knights_corner_ran_is_bad(self) -> None:
        for code in ("c4 e0 44 74 48", "c5 fa b8 c1", "62 f1 78 08 58 c1"):  # jkzd, popcnt and vaddps
            forms = ".byte " + ",".join(f"0x{byte}" for byte in code.split())
            self.sample_everywhere(self.assemble("x86_64-linux-gnu-", forms))
            self.assertEqual(next(iter(self.annotate()[0].instructions.values())), "(bad)", code)

    def test_compiled_programs(self) -> None:
        self.assert_as_objdump(build("arithmetic.c"))
        self.assert_as_objdump(FIXTURES / "debug-forms/i386", "x86_64-linux-gnu-")

    def test_arm64(self) -> None:
        prefix = "aarch64-linux-gnu-"
        self.assert_as_objdump(self.assemble(prefix, "\n".join(ARM64_FORMS), "-march=armv8.5-a"), prefix)
        self.assert_as_objdump(FIXTURES / "arm64/symfs/opt/chain", prefix)

    def test_what_capstone_lacks_keeps_its_place(self) -> None:
        self.sample_everywhere(self.assemble("aarch64-linux-gnu-", ".inst 0xffffffff\nret"))
        self.assertEqual(list(self.annotate()[0].instructions.values()), [".inst  0xffffffff", "ret"])

    def test_s390x(self) -> None:
        """The two write numbers differently, so these are the mnemonics and the targets."""
        ours, theirs = self.read_both(FIXTURES / "s390x/symfs/opt/chain", "s390x-linux-gnu-")
        for address, text in ours.items():
            self.assertEqual(text.replace(".inst  0x0a", "svc ").split()[0], theirs[address].split()[0])
            if re.match("j|br", text):
                self.assertEqual(plain(text), plain(theirs[address]))

    def test_other_machines_are_refused(self) -> None:
        self.sample_everywhere(FIXTURES / "debug-forms/arm")
        result = self.attempt("annotate")
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertIn("only the instructions of x86, arm64 and s390x can be read", result.err)

    def test_intel_syntax_and_bytes(self) -> None:
        forms = "movl $1,8(%rax); lock addq %rbx,(%rcx); 1: je 1b; nopl (%rax); ret"
        self.sample_everywhere(self.assemble("x86_64-linux-gnu-", forms))
        texts = list(self.annotate("-M", "intel", "--asm-raw")[0].instructions.values())
        self.assertEqual(texts[0], "c7 40 08 01 00 00 00    mov    dword ptr [rax+0x8], 0x1")
        self.assertEqual(texts[1], "f0 48 01 19             lock add qword ptr [rcx], rbx")
        self.assertRegex(texts[2], r"^74 fe +je +\w+ <forms\+0xb>$")
        self.assertRegex(texts[3], r"^0f 1f 00 +nop +dword ptr \[rax\]$")

    def test_names_of_variables_and_of_calls_through_the_got(self) -> None:
        if "x86_64" not in self.call("cc", "-dumpmachine").out:
            self.skipTest("the compiler is not for x86-64")
        self.sample_everywhere(build("arithmetic.c", "-fno-plt"), ["churn"])
        text = "\n".join(self.annotate()[0].instructions.values())
        self.assertRegex(text, r"\(%rip\),%r\w+ +# \w+ <sink>")
        self.assertRegex(text, r"call +\*\w+\(%rip\) +# \w+ <clock_gettime@got>")
        # As in Rust: the slot is filled with the address of a function in the same binary.
        forms = "call *forms@GOTPCREL(%rip); ret"
        self.assemble("x86_64-linux-gnu-", forms, "-mrelax-relocations=no")
        self.call("ld", "--build-id", "-pie", "-e", "forms", "forms.o", "-o", "forms")
        self.sample_everywhere(self.folder / "forms")
        self.assertIn("<forms@got>", self.wick("annotate").out)

    def test_long_names_lose_their_template_arguments_where_more_follows(self) -> None:
        name = "_ZNSt3mapISt6vectorIiSaIiEES2_St4lessIS2_ESaIS2_EEltEv"
        self.assemble("x86_64-linux-gnu-", "nop; 1: jmp 1b")
        self.call(tool("objcopy"), f"--redefine-sym=forms={name}", "forms")
        self.sample_everywhere(self.folder / "forms")
        (listing,) = self.annotate()
        self.assertRegex(listing.name, r"^std::map<std::vector<int, .* >::operator<\(\)$")
        self.assertRegex(list(listing.instructions.values())[1], r" <std::map<\.\.\.>::operator<\(\)\+0x1>$")
