# NVIDIA H100 SXM, 80 GB. Each value is published (by NVIDIA or in a measurement that
# docs/accuracy.md credits), fitted to such measurements of this or another Hopper, or assumed.
extends: parts/hopper_instructions.yaml

name: NVIDIA H100 80GB HBM3
architecture: 90

sm:
  count: 132                      # published
  clock: 1980 MHz                 # published
  per_gpc: 18                     # published, for the largest
  per_tpc: 2                      # published
  sub_cores: 4                    # published
  scheduler: greedy_then_youngest # fitted
  starvation_limit: 8192          # assumed
  independent_threads: true       # published
  max_threads: 2048               # published
  max_blocks: 32                  # published
  max_threads_per_block: 1024     # published
  barriers: 64                    # published
  registers: 65536                # published
  max_registers_per_thread: 255   # published
  register_granule: 8             # published
  max_fixed_latency: 11           # assumed
  scoreboard_slots: 6             # published
  bypass_latency: 1               # fitted
  pairs_per_bank_conflict: 6      # fitted
  guard_latency: 13               # fitted
  taken_branch_latency: 11        # fitted
  untaken_branch_latency: 8       # fitted
  divergence_latency: 24          # fitted
  barrier_latency: 10             # fitted
  barrier_cycles_per_warp: 0      # fitted
  system_fence_latency: 990       # fitted
  mbarrier_wait_limit: 2 us       # assumed
  fetch_latency: 32               # assumed to be the L1's
  load_store_queue: 32            # assumed
  wgmma_queue: 64                 # assumed
  tma_issue_interval: 48          # published
  tma_copy_cycles: 16             # published

shared:
  carveouts: [0 KiB, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB, 132 KiB, 164 KiB, 196 KiB, 228 KiB] # published
  max_per_block: 227 KiB          # published
  default_max_per_block: 48 KiB   # published
  reserved_per_block: 1 KiB       # published
  granule: 128 B                  # published
  banks: 32                       # published
  latency: 23                     # published
  cluster_latency: 191            # fitted
  cluster_atomic_cycles: 6        # fitted
  atomic_retry_latency: 60        # fitted

l1:
  size: 256 KiB                   # published
  ways: 4                         # fitted
  set_hash: prime_modulo          # assumed
  replacement: lru                # assumed
  latency: 32                     # published
  tags_per_cycle: 4               # fitted
  tag_bank_hash: xor              # assumed
  miss_queue: 512                 # assumed

constant_cache:
  size: 2 KiB                     # published
  line: 64 B                      # published
  ways: 4                         # published
  fetch_size: 256 B               # assumed
  latency: 21                     # published, with a timer's cost
  miss_latency: 105               # published
  preloads_parameters: true       # fitted

instruction_cache:
  size: 128 KiB                   # assumed
  line: 256 B                     # assumed
  prefetch: 1 KiB                 # fitted
  miss_latency: 100               # fitted
  instruction_size: 16 B          # published

interconnect:
  latency: 38                     # fitted
  request_bytes_per_cycle: 32 B   # published
  smallest_write: 64 B            # fitted
  reply_bytes_per_cycle: 82 B     # fitted
  gpc_bytes_per_cycle: 736 B      # published, for the NVL and the H200

l2:
  size: 50 MiB                    # published
  clock: 0                        # follows the pairs
  clock_pairs: [1075 MHz, 1215 MHz, 1635 MHz, 1556 MHz, 1980 MHz, 1770 MHz] # published; the last is assumed
  slices: 80                      # assumed, from the H200's 96 for 60 MiB
  # Assumed, but for the half, in the lowest bit, which is published to change every 4 KiB.
  slice_of: >-
    halves * ((address floordiv 512 + address floordiv 32768 + address floordiv 2097152)
    mod (slices floordiv halves))
    + (address floordiv 4096 + address floordiv 65536 + address floordiv 1048576) mod halves
  ways: 16                        # assumed
  set_hash: multiplicative        # assumed
  replacement: lru                # assumed
  latency: 151                    # fitted
  bytes_per_cycle: 52 B           # fitted
  smallest_read: 32 B             # fitted
  smallest_write: 64 B            # fitted
  fill_bytes_per_cycle: 0 B       # assumed: fills are free
  miss_queue: 256                 # assumed
  atomic_bytes_per_cycle: 28 B    # fitted
  float_atomic_interval: 3        # fitted
  atomic_line_interval: 0         # fitted
  dirty_ways: 8                   # fitted
  merged_reads: 256               # fitted
  halves: 2                       # published
  far_latency: 150                # fitted
  link_bytes_per_cycle: 17 B      # assumed: the NVL's total over 80 slices

dram:
  size: 80 GiB                    # published
  clock: 2619 MHz                 # published
  channels: 80                    # published
  channel_bits: 64                # published
  channel_interleave: 512 B       # assumed
  channel_hash: multiplicative    # assumed
  banks: 64                       # assumed
  bank_hash: multiplicative       # assumed
  row_size: 1 KiB                 # assumed
  access_size: 64 B               # published
  queue: 112                      # fitted
  policy: row_hits_first          # assumed
  write_batch: 0                  # follows the queue
  write_queue: 0                  # holds two batches
  latency: 144 ns                 # fitted
  activate: 14 ns                 # assumed
  precharge: 14 ns                # assumed
  row_idle_limit: 100 ns          # fitted
  activate_interval: 2 ns         # assumed
  turnaround: 14 ns               # fitted
  refresh_interval: 3900 ns       # assumed
  refresh_duration: 240 ns        # fitted

launch:
  overhead: 220 ns                # fitted
  graph_overhead: 170 ns          # fitted
  setup: 1170 ns                  # fitted
  start_cycles: 1300              # fitted
  block_interval: 0.6 ns          # fitted
  block_latency: 340              # fitted

host_link:
  bandwidth: 55 GB/s              # assumed
  latency: 2 us                   # assumed
