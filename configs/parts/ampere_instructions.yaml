# The A100's instructions, where they differ from Volta's. No figure here has been compared with a
# measurement of an A100. The tensor cores' rates are NVIDIA's, and what is fitted is Hopper's.
extends: volta_instructions.yaml

features: [tensor_cores, matrix_load, sparse, bf16, tf32, async_copy, mbarrier, warp_reduce]

decoder:
  uniform: true

machine_ops:
  HFMA2:     {latency: 6, busy: {half: 1}}                  # assumed
  HMMA:      {latency: 25, busy: {tensor: 8}}               # assumed; 2,048 multiply-adds
  HMMA_HALF: {latency: 18, busy: {tensor: 4}}               # assumed; half as many
  DMMA:      {latency: 20, busy: {tensor: 16}}              # assumed; 256 multiply-adds
  F2FP:      {latency: 5, busy: {alu: 2}}                   # assumed
  REDUX:     {latency: 22, busy: {lsu: 8}}                  # assumed
  UALU:      {latency: 4, busy: {uniform: 2}}               # assumed
  ULDC:      {latency: 4, busy: {uniform: 2}}               # assumed
  LDSM:      {latency: 0, busy: {lsu: 2}}                   # assumed
  LDGSTS:    {latency: 0, busy: {lsu: 2}}                   # assumed
  SYNCS:     {latency: 6, busy: {lsu: 2}}                   # fitted

instructions:
  uop.uniform: [UALU]
  uop.global_base: [ULDC]
  uop.shared_fence: [NOP*4] # shared loads that no lane runs
  uop.aggregate_reduce: [VOTE, FLO, S2R, ISETP, REDUX, MOV]
  cvt.half.f32: [F2FP]
  redux: [REDUX]
  ldmatrix: [LDSM]
  movmatrix: [SHFL]
  cp.async: [LDGSTS]
  cp.async.commit_group|wait_group: [DEPBAR]
  cp.async.wait_all: [DEPBAR, DEPBAR]
  mbarrier: [SYNCS]
  mma.m16n8k8.f16: [HMMA_HALF]
  mma.m16n8k8.bf16: [HMMA_HALF]
  mma.m16n8k4.tf32: [HMMA_HALF]
  mma.m16n8k16|m8n8k16.s8|u8: [HMMA_HALF]
  mma.f64: [DMMA]
  wmma.mma.f64: [DMMA]
  wmma.load.f64: [LD]
  wmma.load.c.f64: [LD]
  wmma.load.shared.f64: [LDS]
  wmma.store.f64: [ST]
