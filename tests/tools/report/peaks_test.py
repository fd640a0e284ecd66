"""No part of the GPU is shown above its peak, and one that bounds a kernel is shown near it."""

import json
import re
import unittest

from runs import FOLDER, SAXPY, repeated, report, statistics

MODULE = """
.version 8.0
.target sm_80
.address_size 64
.entry repeat(.param .u64 data) {{
  .reg .b32 %t, %trip, %sum, %v<4>;
  .reg .b64 %base, %at;
  .reg .pred %more;
  ld.param.u64 %base, [data];
  mov.u32 %t, %tid.x;
  mov.u32 %v0, %ctaid.x;
  mad.wide.u32 %at, %t, {spacing}, %base;
  mad.wide.u32 %at, %v0, {block_spacing}, %at;
  mov.u32 %v1, 0;
  mov.u32 %v2, 0;
  mov.u32 %v3, 0;
  mov.u32 %sum, 0;
  mov.u32 %trip, 0;
again:
  {body}
  add.u64 %at, %at, {step};
  add.u32 %sum, %sum, %v0;
  add.u32 %trip, %trip, 1;
  setp.lt.u32 %more, %trip, {trips};
  @%more bra again;
  setp.eq.u32 %more, %sum, 0x7654321;
  @%more trap;
  ret;
}}
"""
MANIFEST = """
module: {name}.ptx
buffers: {{data: {{type: u32, count: 1048576}}}}
launches: [{{kernel: repeat, grid: 4, block: 1024, args: [data], repeat: 2}}]
"""


def shares(name, settings, body, spacing=4, block_spacing=0, step=0, trips=64):
    text = MODULE.format(
        body=body, spacing=spacing, block_spacing=block_spacing, step=step, trips=trips
    )
    (FOLDER / f"{name}.ptx").write_text(text)
    (FOLDER / f"{name}.yaml").write_text(MANIFEST.format(name=name))
    settings = ["sm.count=4", "launch.setup=0", "launch.start_cycles=0", *settings]
    return shares_in(statistics(*(f"--set={each}" for each in settings), f"{name}.yaml"))


def shares_in(stats):
    page, _ = report(stats)
    data = re.search(r'type="application/json">(.*?)</script>', page.read_text(), re.DOTALL)
    return {load["name"]: load["ofPeak"] for load in json.loads(data[1])["kernels"][0]["loads"]}


class Peaks(unittest.TestCase):
    def assert_bound_by(self, part, found):
        self.assertLessEqual(max(found.values()), 1, found)
        self.assertGreater(found[part], 0.6, found)

    def test_merged_reads_take_no_time_in_the_slices(self):
        narrow = ["l2.slices=2", "l2.halves=1", "l2.bytes_per_cycle=16 B"]
        found = shares("merged", narrow, "ld.global.cg.u32 %v0, [%at];", step=4096)
        self.assert_bound_by("L2", found)

    def test_reads_and_writes_have_ports_of_their_own(self):
        copy = "ld.global.cg.u32 %v0, [%at]; st.global.u32 [%at + 2097152], %v0;"
        ports = ["interconnect.reply_bytes_per_cycle=32 B"]
        self.assert_bound_by("L2", shares("copy", ports, copy, block_spacing=262144, step=4096))

    def test_a_pass_through_the_l1_can_cover_many_sectors(self):
        found = shares("sectors", [], "ld.global.u32 %v0, [%at];", spacing=36, step=4, trips=256)
        self.assert_bound_by("L1 and shared memory", found)

    def test_narrow_factors_have_a_peak_of_their_own(self):
        sums = "{%v0, %v1, %v2, %v3}"
        product = f"mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {sums}, "
        product += f"{{%t, %t, %t, %t}}, {{%t, %t}}, {sums};"
        self.assert_bound_by("tensor unit", shares("bytes", ["features=[tensor_cores]"], product))

    def test_one_busy_slice_makes_the_l2_busy(self):
        found = shares("hot", [], "red.global.add.u32 [%at], %t;", spacing=0, trips=8)
        self.assert_bound_by("L2", found)

    def test_queued_writes_have_not_used_the_dram(self):
        slow = ["l2.size=160 KiB", "dram.clock=10 MHz"]
        store = "st.global.u32 [%at], %t;"
        found = shares("queued", slow, store, block_spacing=262144, step=4096, trips=16)
        self.assertLessEqual(found["DRAM"], 1)

    def test_estimated_launches_do_not_dilute_the_units(self):
        unit = "integer and logic unit"
        alone = shares_in(statistics("--profile", SAXPY))[unit]
        sampled = repeated(statistics("--profile", SAXPY), launches=10, kernels=1)
        for launch in sampled["kernels"][1:]:
            launch["estimated"] = True
            del launch["unit_cycles"]
        self.assertAlmostEqual(shares_in(sampled)[unit], alone)


if __name__ == "__main__":
    unittest.main()
