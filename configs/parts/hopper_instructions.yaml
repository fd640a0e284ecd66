# Hopper's instructions, where they differ from Ampere's. Latencies and rates are published, fitted
# to published measurements, or assumed. The sequences follow what ptxas emits.
extends: ampere_instructions.yaml

features: [tensor_cores, matrix_load, matrix_store, sparse, bf16, tf32, fp8, async_copy, mbarrier,
           warp_reduce, elect, clusters, bulk_copy, wgmma]

decoder:
  constant_operands: false

machine_ops:
  FADD:      {latency: 4, busy: {fma: 1}}                   # published
  FMUL:      {latency: 4, busy: {fma: 1}}                   # published
  FFMA:      {latency: 4, busy: {fma: 1}}                   # published
  IMAD:      {latency: 4, busy: {fma: 1, fma_heavy: 2}}     # published
  IMAD_WIDE: {latency: 5, busy: {fma: 2, fma_heavy: 4}}     # fitted
  IDP:       {latency: 4, busy: {fma: 1, fma_heavy: 2}}     # assumed
  HFMA2:     {latency: 8, busy: {half: 1}}                  # published
  DADD:      {latency: 8, busy: {fp64: 2}}                  # published
  DMUL:      {latency: 8, busy: {fp64: 2}}                  # published
  DFMA:      {latency: 8, busy: {fp64: 2}}                  # published
  DSETP:     {latency: 12, busy: {fp64: 2}}                 # assumed
  HMMA:      {latency: 24, busy: {tensor: 6}}               # published; 2,048 multiply-adds
  HMMA_HALF: {latency: 16, busy: {tensor: 4}}               # published; half as many
  DMMA:      {latency: 16, busy: {tensor: 8}}               # assumed; 256 multiply-adds
  # The first time is for each four registers of results, and the second is the least in all.
  HGMMA:     {latency: 17, busy: {tensor: 4, uniform: 13}}     # fitted
  HGMMA_F16: {latency: 17, busy: {tensor: 8, uniform: 13}}     # assumed
  CGABAR:    {latency: 21, busy: {barrier: 4}}              # fitted
  STSM:      {latency: 0, busy: {lsu: 2}}                   # assumed
  UTMA:      {latency: 40, busy: {lsu: 2}}                  # fitted

instructions:
  uop.constant: [ULDC]
  uop.enter: [ULDC]
  # A block's shared addresses include its place in the cluster.
  uop.shared_window: [S2R, UALU]
  uop.shared_base: [UALU]
  uop.global_base_again: [UALU, UALU]
  uop.relocation: [UALU, UALU]
  uop.extreme_of_three: [IMNMX]
  cvt.f32.i32|u16|u8: [F2FP]
  cvt.e4m3x2|e5m2x2: [F2FP]
  fence.proxy.async: [MEMBAR]
  beside.fence.proxy.async: [NOP*5]
  elect: [VOTE]
  mapa|getctarank: [PRMT]
  griddepcontrol|setmaxnreg: [NOP]
  stmatrix: [STSM]
  cp.async.bulk: [UTMA]
  beside.cp.async.bulk: [UALU*3] # puts its operands in uniform registers
  cp.async.bulk.commit_group|wait_group: [DEPBAR]
  tensormap: [ST]
  wgmma: [DEPBAR]
  wgmma.mma_async: [HGMMA_F16]
  wgmma.mma_async.f32|s32: [HGMMA]
  barrier.cluster: [CGABAR]
