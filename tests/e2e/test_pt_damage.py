"""Damage to a trace costs only the instructions from the PSB before it to the PSB after it."""

import random

from harness import Result
from pt.packets import PSB
from pt.settings import Settings, draw
from stepped import SteppedCase, listing_words, read_listing

NO_PACKET = b"\x02\xff"
BAD_PACKET = 3
# One buffer, which is all there in one piece.
WHOLE = {"cpus": 1, "copies": 1, "psb_bytes": 256, "piece_bytes": 1 << 20}
WHOLE |= {"snapshots": False, "filtered": False}


class Damage(SteppedCase):
    def damage(self, settings: Settings, harm: str) -> Result:
        recording, path = self.record("bare", settings)
        (piece,), dice = recording.pieces, random.Random(settings.seed)
        psbs, runs = piece.tracer.psbs, piece.tracer.truth
        index = dice.randrange(1, len(psbs) - 1)
        before, after = psbs[index : index + 2]
        start = dice.randrange(before.offset + len(PSB), after.offset)
        size = min(dice.choice((1, 4, 40)), after.offset - start)

        file = path / "data" if path.is_dir() else path
        data, base = bytearray(file.read_bytes()), recording.offsets[piece]
        if harm == "no packet":
            start, new = before.offset + len(PSB), NO_PACKET
        elif harm == "bit":
            new = bytes([data[base + start] ^ 1 << dice.randrange(8)])
        else:
            new = bytes(size) if harm == "zeros" else dice.randbytes(size)
        data[base + start : base + start + len(new)] = new
        file.write_bytes(data)

        result = self.attempt(*listing_words(settings), "-i", path)
        self.assertIn(result.status, (0, 1), result.err)
        self.assertRegex(result.err, r"\A(perfwick: .*\n)*\Z")
        (found,) = read_listing(result.out)[0].values()
        # The last instructions before a PSB are known only from its FUP, which may be what is damaged.
        head = [(tid, ip) for tid, ips in runs[: psbs[index - 1].runs] for ip in ips]
        tail = [(tid, ip) for tid, ips in runs[after.runs :] for ip in ips]
        self.assert_same(found[: len(head)], head, "before the damage")
        self.assert_same(found[len(found) - len(tail) :], tail, "after the damage")
        return result

    def test_bytes_that_are_no_packet(self) -> None:
        for seed in range(1, 9):
            with self.seeded("bare", seed, **WHOLE):
                result = self.damage(draw(seed, **WHOLE), "no packet")
                self.assertEqual(read_listing(result.out)[1][BAD_PACKET], 1)
                self.assertEqual(result.status, 1)
                self.assertIn("damaged", result.err)

    def test_any_bytes(self) -> None:
        """Not all damage can be noticed: a wrong bit may be another way through the code."""
        fixed, noticed = WHOLE | {"incidents": ("interrupt", "preemption", "sleep")}, 0
        fixed["kernel"] = False  # there a damaged time can choose the wrong version of patched code
        for seed in (*range(11, 41), 70):
            with self.seeded("bare", seed, **fixed):
                result = self.damage(draw(seed, **fixed), ("bit", "zeros", "noise")[seed % 3])
                noticed += bool(read_listing(result.out)[1] and result.err)
        self.assertGreater(noticed, 15)
