# NVIDIA GeForce RTX 3090. What is fitted here was fitted to microbenchmarks on an RTX 3090 Ti, or to
# application kernels on an RTX 3080 and an A10, which have the same chip. DRAM timing is assumed.
extends: a100

name: NVIDIA GeForce RTX 3090
architecture: 86

sm:
  count: 82                       # published
  clock: 1695 MHz                 # published
  per_gpc: 12                     # published
  max_threads: 1536               # published
  max_blocks: 16                  # published
  barrier_latency: 10             # fitted

shared:
  carveouts: [0 KiB, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB] # published
  max_per_block: 99 KiB           # published

l1:
  size: 128 KiB                   # published

l2:
  size: 6 MiB                     # published
  clock_pairs: [1695 MHz, 1600 MHz] # assumed
  slices: 48                      # assumed
  latency: 179                    # fitted
  bytes_per_cycle: 32 B           # assumed
  smallest_read: 32 B             # assumed
  smallest_write: 32 B            # assumed
  fill_bytes_per_cycle: 0 B       # assumed: fills are free
  atomic_line_interval: 2         # fitted
  halves: 1                       # published

dram:
  size: 24 GiB                    # published
  clock: 9751 MHz                 # published
  channels: 24                    # published
  channel_bits: 16                # published
  banks: 16                       # assumed
  row_size: 2 KiB                 # assumed
  latency: 124 ns                 # assumed

launch:
  setup: 450 ns                   # fitted
  start_cycles: 1300              # fitted

machine_ops:
  FADD: {latency: 4, busy: {fma: 1}} # published
  FMUL: {latency: 4, busy: {fma: 1}} # published
  FFMA: {latency: 4, busy: {fma: 1}} # published
  IMAD: {latency: 4, busy: {fma: 1, fma_heavy: 2}} # published
  IMAD_WIDE: {latency: 5, busy: {fma: 2, fma_heavy: 4}} # assumed
  HFMA2: {latency: 8, busy: {half: 2}} # published
  DADD: {latency: 55, busy: {fp64: 68}} # assumed
  DMUL: {latency: 55, busy: {fp64: 68}} # assumed
  DFMA: {latency: 55, busy: {fp64: 68}} # fitted
  DSETP: {latency: 55, busy: {fp64: 68}} # assumed
  F2F_64: {latency: 55, busy: {fp64: 68}} # published: it shares their two lanes
  # A sub-core has fewer load-store lanes than the A100's.
  LDG: {busy: {lsu: 6}} # fitted
  STG: {busy: {lsu: 6}} # fitted
  LDS: {busy: {lsu: 6}} # fitted
  STS: {busy: {lsu: 6}} # fitted
  LDL: {busy: {lsu: 6}} # fitted
  STL: {busy: {lsu: 6}} # fitted
  LD: {busy: {lsu: 6}} # fitted
  ST: {busy: {lsu: 6}} # fitted
  SHFL: {busy: {lsu: 6}} # fitted
  HMMA: {latency: 33, busy: {tensor: 32}} # fitted
  HMMA_HALF: {latency: 18, busy: {tensor: 16}} # fitted
  DMMA: {latency: 550, busy: {fp64: 544}} # assumed

instructions:
  mma.m16n8k16.f16: [HMMA_HALF]   # sums in half precision are twice as fast
  mma.m16n8k16.f32.f16: [HMMA]
  wmma.mma.f16: [HMMA_HALF]
  beside.wmma.mma.f16: [HMMA_HALF]
