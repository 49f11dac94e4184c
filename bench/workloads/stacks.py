"""Generates a layered call graph in C, for stacks_main.c to walk.

The branch odds are skewed, so like a real program it has a few hot paths, a long tail of rare ones, and some
recursion.
"""

from random import Random

LAYERS, WIDTH, ROOTS = 50, 80, 8
VERBS = "parse emit scan resolve lookup insert visit encode flush merge".split()
NOUNS = "token node entry buffer request symbol block record".split()


def name(layer: int, index: int) -> str:
    return f"{VERBS[index % len(VERBS)]}_{NOUNS[index // len(VERBS)]}_stage{layer}"


def function(layer: int, index: int, random: Random) -> str:
    lines = [
        f"uint64_t {name(layer, index)}(uint64_t x)\n{{",
        f"\tfor (int i = 0; i < {random.choice((2, 5, 10, 40))}; i++)",
        "\t\tx = NEXT(x) ^ x >> 29;",
    ]
    if layer + 1 < LAYERS:
        callees = [name(layer + 1, other) for other in random.sample(range(WIDTH), 3)] + [name(layer, index)]
        lines.append("\tunsigned odds = x >> 54;")
        # The addition keeps each call from becoming a jump.
        for added, (limit, callee) in enumerate(zip((960, 995, 1003, 1010), callees), start=1):
            lines.append(f"\tif (odds < {limit})\n\t\treturn {callee}(x) + {added};")
    return "\n".join([*lines, "\treturn x;\n}\n"])


def source() -> str:
    random = Random(1)
    functions = [function(layer, i, random) for layer in reversed(range(LAYERS)) for i in range(WIDTH)]
    roots = ", ".join(name(0, i) for i in range(ROOTS))
    table = f"uint64_t (*const roots[{ROOTS}])(uint64_t) = {{ {roots} }};\n"
    return "".join(['#include "stacks.h"\n', *functions, table])
