# NVIDIA H100 NVL, 94 GB, which has the H200's L2.
extends: h200

name: NVIDIA H100 NVL

sm:
  clock: 1785 MHz                 # published

dram:
  size: 94 GiB                    # published
  clock: 2564 MHz                 # published 2619 MHz on 6016 bits, spread over 6144
  latency: 140 ns                 # fitted
  refresh_duration: 240 ns        # fitted

l2:
  link_bytes_per_cycle: 14 B      # fitted
