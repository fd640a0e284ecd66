# NVIDIA A100 SXM, 80 GB. Each value is published (by NVIDIA or in a measurement that
# docs/accuracy.md credits), fitted to such measurements, or assumed.
extends: parts/ampere_instructions.yaml

name: NVIDIA A100-SXM4-80GB
architecture: 80

sm:
  count: 108                      # published
  clock: 1410 MHz                 # published
  per_gpc: 16                     # published, for the largest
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
  scoreboard_slots: 13            # assumed
  bypass_latency: 1               # assumed
  guard_latency: 13               # assumed
  taken_branch_latency: 11        # assumed
  untaken_branch_latency: 5       # assumed
  divergence_latency: 12          # assumed
  barrier_latency: 10             # assumed
  barrier_cycles_per_warp: 0      # assumed
  mbarrier_wait_limit: 2 us       # unused
  fetch_latency: 33               # assumed to be the L1's
  load_store_queue: 32            # assumed
  wgmma_queue: 64                 # unused

shared:
  carveouts: [0 KiB, 8 KiB, 16 KiB, 32 KiB, 64 KiB, 100 KiB, 132 KiB, 164 KiB] # published
  max_per_block: 163 KiB          # published
  default_max_per_block: 48 KiB   # published
  reserved_per_block: 1 KiB       # published
  granule: 128 B                  # published
  banks: 32                       # published
  latency: 23                     # assumed
  cluster_latency: 200            # unused

l1:
  size: 192 KiB                   # published
  ways: 4                         # fitted
  set_hash: prime_modulo          # assumed
  replacement: lru                # assumed
  latency: 33                     # published
  tags_per_cycle: 4               # fitted
  tag_bank_hash: xor              # assumed
  miss_queue: 512                 # assumed

constant_cache:
  size: 2 KiB                     # published
  line: 64 B                      # published
  fetch_size: 256 B               # assumed
  latency: 21                     # assumed
  miss_latency: 105               # assumed

instruction_cache:
  size: 128 KiB                   # assumed
  line: 256 B                     # assumed
  prefetch: 4 KiB                 # assumed
  instruction_size: 16 B          # published

interconnect:
  latency: 36                     # fitted
  request_bytes_per_cycle: 32 B   # assumed
  reply_bytes_per_cycle: 64 B     # assumed
  gpc_bytes_per_cycle: 0 B        # assumed: no limit

l2:
  size: 40 MiB                    # published
  clock: 0                        # follows the pairs
  clock_pairs: [1410 MHz, 1310 MHz] # assumed
  slices: 80                      # published
  # Assumed to be as on the H100.
  slice_of: >-
    halves * ((address floordiv 512 + address floordiv 32768 + address floordiv 2097152)
    mod (slices floordiv halves))
    + (address floordiv 4096 + address floordiv 65536 + address floordiv 1048576) mod halves
  ways: 16                        # assumed
  set_hash: multiplicative        # assumed
  replacement: lru                # assumed
  latency: 92                     # fitted
  bytes_per_cycle: 52 B           # fitted
  miss_queue: 256                 # assumed
  atomic_bytes_per_cycle: 27 B    # assumed
  merged_reads: 0                 # assumed
  halves: 2                       # published
  far_latency: 170                # fitted
  link_bytes_per_cycle: 16 B      # assumed

dram:
  size: 80 GiB                    # published
  clock: 1593 MHz                 # published
  channels: 80                    # published
  channel_bits: 64                # published
  channel_interleave: 512 B       # assumed
  channel_hash: multiplicative    # assumed
  banks: 64                       # assumed
  bank_hash: multiplicative       # assumed
  row_size: 1 KiB                 # assumed
  access_size: 64 B               # assumed
  queue: 64                       # assumed
  policy: row_hits_first          # assumed
  write_batch: 0                  # follows the queue
  write_queue: 0                  # holds two batches
  latency: 138 ns                 # fitted
  activate: 14 ns                 # assumed
  precharge: 14 ns                # assumed
  activate_interval: 2 ns         # assumed
  turnaround: 15 ns               # fitted
  refresh_interval: 3900 ns       # assumed
  refresh_duration: 220 ns        # fitted

launch:
  overhead: 520 ns                # fitted
  graph_overhead: 220 ns          # fitted
  setup: 950 ns                   # assumed
  start_cycles: 900               # fitted
  block_interval: 0.73 ns         # fitted
  block_latency: 280              # fitted

host_link:
  bandwidth: 25 GB/s              # assumed
  latency: 2 us                   # assumed
