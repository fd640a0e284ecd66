# NVIDIA V100 PCIe, 16 GB. Each value is published (by NVIDIA or in a measurement that
# docs/accuracy.md credits), fitted to such measurements, or assumed.
extends: parts/volta_instructions.yaml

name: Tesla V100-PCIE-16GB
architecture: 70

sm:
  count: 80                       # published
  clock: 1380 MHz                 # published
  per_gpc: 14                     # published
  per_tpc: 2                      # published
  sub_cores: 4                    # published
  scheduler: greedy_then_youngest # assumed
  starvation_limit: 8192          # assumed
  independent_threads: true       # published
  max_threads: 2048               # published
  max_blocks: 32                  # published
  max_threads_per_block: 1024     # published
  barriers: 0                     # published: no limit
  registers: 65536                # published
  max_registers_per_thread: 255   # published
  register_granule: 8             # published
  max_fixed_latency: 11           # assumed
  scoreboard_slots: 6             # published
  bypass_latency: 1               # assumed
  pairs_per_bank_conflict: 6      # assumed
  guard_latency: 13               # assumed
  taken_branch_latency: 11        # assumed
  untaken_branch_latency: 8       # assumed
  divergence_latency: 24          # assumed
  barrier_latency: 10             # assumed
  barrier_cycles_per_warp: 0      # assumed
  system_fence_latency: 990       # assumed
  mbarrier_wait_limit: 2 us       # unused
  fetch_latency: 28               # assumed to be the L1's
  load_store_queue: 32            # assumed
  wgmma_queue: 64                 # unused
  tma_issue_interval: 48          # unused
  tma_copy_cycles: 16             # unused

shared:
  carveouts: [0 KiB, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 96 KiB] # published
  max_per_block: 96 KiB           # published
  default_max_per_block: 48 KiB   # published
  reserved_per_block: 0 B         # published
  granule: 256 B                  # published
  banks: 32                       # published
  latency: 22                     # fitted
  cluster_latency: 200            # unused
  cluster_atomic_cycles: 6        # unused
  atomic_retry_latency: 60        # assumed

l1:
  size: 128 KiB                   # published
  ways: 4                         # fitted
  set_hash: prime_modulo          # assumed
  replacement: lru                # assumed
  latency: 28                     # fitted
  tags_per_cycle: 4               # assumed
  tag_bank_hash: xor              # assumed
  miss_queue: 256                 # assumed

constant_cache:
  size: 2 KiB                     # published
  line: 64 B                      # published
  ways: 4                         # published
  fetch_size: 256 B               # assumed
  latency: 27                     # assumed
  miss_latency: 113               # published
  preloads_parameters: false      # assumed

instruction_cache:
  size: 128 KiB                   # assumed
  line: 256 B                     # assumed
  prefetch: 1 KiB                 # assumed
  miss_latency: 100               # assumed
  instruction_size: 16 B          # published

interconnect:
  latency: 36                     # fitted
  request_bytes_per_cycle: 32 B   # assumed
  smallest_write: 64 B            # assumed
  reply_bytes_per_cycle: 64 B     # assumed
  gpc_bytes_per_cycle: 0 B        # assumed: no limit

l2:
  size: 6 MiB                     # published
  clock: 0                        # follows the pairs
  clock_pairs: [1380 MHz, 1200 MHz] # assumed
  slices: 64                      # assumed
  slice_of: (address floordiv 512 + address floordiv 32768 + address floordiv 2097152) mod slices # assumed
  ways: 16                        # assumed
  set_hash: multiplicative        # assumed
  replacement: lru                # assumed
  latency: 97                     # fitted
  bytes_per_cycle: 32 B           # fitted
  smallest_read: 32 B             # assumed
  smallest_write: 32 B            # assumed
  fill_bytes_per_cycle: 0 B       # assumed: fills are free
  miss_queue: 128                 # assumed
  atomic_bytes_per_cycle: 27 B    # assumed
  float_atomic_interval: 3        # assumed
  atomic_line_interval: 0         # assumed
  dirty_ways: 8                   # assumed
  merged_reads: 0                 # assumed
  halves: 1                       # published
  far_latency: 0                  # unused
  link_bytes_per_cycle: 32 B      # unused

dram:
  size: 16 GiB                    # published
  clock: 877 MHz                  # published
  channels: 32                    # published
  channel_bits: 128               # published
  channel_interleave: 512 B       # assumed
  channel_hash: multiplicative    # assumed
  banks: 32                       # assumed
  bank_hash: multiplicative       # assumed
  row_size: 1 KiB                 # assumed
  access_size: 64 B               # assumed
  queue: 64                       # assumed
  policy: row_hits_first          # assumed
  write_batch: 0                  # follows the queue
  write_queue: 0                  # holds two batches
  latency: 143 ns                 # fitted
  activate: 14 ns                 # assumed
  precharge: 14 ns                # assumed
  row_idle_limit: 100 ns          # assumed
  activate_interval: 2 ns         # assumed
  turnaround: 28 ns               # fitted
  refresh_interval: 3900 ns       # assumed
  refresh_duration: 30 ns         # fitted

launch:
  overhead: 700 ns                # assumed
  graph_overhead: 170 ns          # assumed
  setup: 800 ns                   # assumed
  start_cycles: 1000              # assumed
  block_interval: 0.73 ns         # assumed
  block_latency: 280              # fitted

host_link:
  bandwidth: 12 GB/s              # assumed
  latency: 2 us                   # assumed
