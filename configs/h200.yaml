# NVIDIA H200 SXM, 141 GB: the H100's SMs with a larger L2 and faster memory.
extends: h100

name: NVIDIA H200

l2:
  size: 60 MiB                    # published
  slices: 96                      # published
  link_bytes_per_cycle: 15 B      # fitted

dram:
  size: 141 GiB                   # published
  clock: 3134 MHz                 # published 3201 MHz on 6016 bits, spread over 6144
  channels: 96                    # assumed
  latency: 114 ns                 # assumed
  refresh_duration: 170 ns        # fitted
