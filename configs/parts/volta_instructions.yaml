# Volta's instructions, and which of them each PTX instruction becomes. docs/decoder.md explains the
# patterns. Latencies and rates are published, fitted to published measurements, or assumed. The
# sequences follow what ptxas emits.

features: [tensor_cores]

decoder:
  fold: true
  unroll: true
  fuse: true
  expand: true
  if_convert: true
  uniform: false # Volta has no uniform datapath
  schedule: true
  spill: true
  max_unrolled: 48 # fitted to ptxas
  max_predicated: 8 # fitted to ptxas
  constant_operands: true

sm:
  units: [alu, fma, fma_heavy, half, fp64, sfu, lsu, tensor, branch, uniform, barrier]
  balanced_ops: [MOV, IADD3, SHL, LEA, IMAD] # as ptxas does

machine_ops:
  NOP:       {latency: 1, busy: {}}                         # assumed
  MOV:       {latency: 4, busy: {alu: 2}}                   # published
  IADD3:     {latency: 4, busy: {alu: 2}}                   # published
  IADD3_3:   {latency: 4, busy: {alu: 2}}                   # published; with all three inputs
  LEA:       {latency: 4, busy: {alu: 2}}                   # assumed
  LEA_64:    {latency: 4, busy: {alu: 2}}                   # assumed; each half
  SHL:       {latency: 4, busy: {alu: 2}}                   # assumed; by a constant
  LOP3:      {latency: 4, busy: {alu: 2}}                   # published
  PLOP3:     {latency: 5, busy: {alu: 2}}                   # assumed
  SHF:       {latency: 4, busy: {alu: 2}}                   # assumed
  PRMT:      {latency: 4, busy: {alu: 2}}                   # assumed
  SEL:       {latency: 4, busy: {alu: 2}}                   # assumed
  IABS:      {latency: 4, busy: {alu: 2}}                   # assumed
  IMNMX:     {latency: 4, busy: {alu: 2}}                   # assumed
  ISETP:     {latency: 5, busy: {alu: 2}}                   # assumed
  FSETP:     {latency: 5, busy: {alu: 2}}                   # assumed
  FMNMX:     {latency: 4, busy: {alu: 2}}                   # assumed
  VOTE:      {latency: 12, busy: {alu: 2}}                  # assumed
  CS2R:      {latency: 8, busy: {alu: 4}}                   # assumed
  IMAD:      {latency: 4, busy: {fma: 2}}                   # published
  IMAD_WIDE: {latency: 5, busy: {fma: 4}}                   # assumed
  IDP:       {latency: 4, busy: {fma: 2}}                   # assumed
  FADD:      {latency: 4, busy: {fma: 2}}                   # published
  FMUL:      {latency: 4, busy: {fma: 2}}                   # published
  FFMA:      {latency: 4, busy: {fma: 2}}                   # published
  HFMA2:     {latency: 6, busy: {half: 2}}                  # published
  DADD:      {latency: 8, busy: {fp64: 4}}                  # published
  DMUL:      {latency: 8, busy: {fp64: 4}}                  # published
  DFMA:      {latency: 8, busy: {fp64: 4}}                  # published
  DSETP:     {latency: 12, busy: {fp64: 4}}                 # assumed
  MUFU:      {latency: 17, busy: {sfu: 8}}                  # published
  POPC:      {latency: 17, busy: {sfu: 8}}                  # assumed
  FLO:       {latency: 17, busy: {sfu: 8}}                  # assumed
  FCHK:      {latency: 17, busy: {sfu: 8}}                  # assumed
  I2F:       {latency: 17, busy: {sfu: 8}}                  # assumed
  F2I:       {latency: 17, busy: {sfu: 8}}                  # assumed
  F2F:       {latency: 17, busy: {sfu: 8}}                  # assumed
  F2F_64:    {latency: 25, busy: {sfu: 8}}                  # fitted
  S2R:       {latency: 23, busy: {lsu: 4}}                  # assumed
  SHFL:      {latency: 23, busy: {lsu: 4}}                  # assumed
  MATCH:     {latency: 30, busy: {lsu: 8}}                  # assumed
  HMMA:      {latency: 18, busy: {tensor: 16}}              # fitted; 2,048 multiply-adds
  # Memory instructions take their time on their path.
  LDC:       {latency: 0, busy: {lsu: 2}}                   # assumed
  LDG:       {latency: 0, busy: {lsu: 4}}                   # assumed
  STG:       {latency: 0, busy: {lsu: 4}}                   # assumed
  LDS:       {latency: 0, busy: {lsu: 4}}                   # fitted
  STS:       {latency: 0, busy: {lsu: 4}}                   # fitted
  LDL:       {latency: 0, busy: {lsu: 4}}                   # assumed
  STL:       {latency: 0, busy: {lsu: 4}}                   # assumed
  LD:        {latency: 0, busy: {lsu: 4}}                   # assumed
  ST:        {latency: 0, busy: {lsu: 4}}                   # assumed
  ATOM:      {latency: 0, busy: {lsu: 4}}                   # assumed
  ATOMS:     {latency: 0, busy: {lsu: 4}}                   # assumed
  RED:       {latency: 0, busy: {lsu: 4}}                   # assumed
  CCTL:      {latency: 0, busy: {lsu: 2}}                   # assumed
  TEX:       {latency: 60, busy: {lsu: 8}}                  # assumed
  MEMBAR:    {latency: 13, busy: {barrier: 7}}              # fitted
  # So do branches and barriers, under `sm`.
  BRA:       {latency: 1, busy: {branch: 3}}                # fitted
  BSSY:      {latency: 1, busy: {branch: 2}}                # assumed
  BSYNC:     {latency: 1, busy: {branch: 2}}                # assumed
  CALL:      {latency: 1, busy: {branch: 2}}                # assumed
  RET:       {latency: 1, busy: {branch: 2}}                # assumed
  EXIT:      {latency: 1, busy: {branch: 2}}                # assumed
  BAR:       {latency: 1, busy: {barrier: 7}}               # fitted
  WARPSYNC:  {latency: 1, busy: {branch: 2}}                # assumed
  DEPBAR:    {latency: 1, busy: {}}                         # assumed
  # Inside a sequence, the branch around a slow path and the meeting after it.
  BRA_OVER:  {latency: 14, busy: {branch: 2}}               # fitted
  BSYNC_END: {latency: 1, busy: {branch: 8}}                # fitted

instructions:
  # What the decoder makes itself
  uop.move: [MOV]
  uop.special: [S2R]
  uop.clock: [CS2R]
  uop.constant: [MOV]
  uop.enter: [MOV]
  uop.shift_add: [LEA]
  uop.shift_add64: [LEA_64, LEA_64]
  uop.shift_left: [SHL]
  uop.add_three: [IADD3_3]
  uop.add_flag: [IADD3, MOV]
  uop.converge_start: [BSSY]
  uop.converge: [BSYNC]
  uop.slow_call: [MOV, CALL, MOV]
  uop.return_address: [MOV, MOV]
  uop.built_in_call: [MOV*14]
  uop.fragment_address: [MOV, SHF, LOP3, IMAD_WIDE, LEA_64*2]
  uop.check_lanes: [MOV, BRA]
  uop.gathered: [NOP]
  uop.aggregate: [VOTE, FLO, S2R, ISETP, POPC]
  uop.aggregate_shuffles: [VOTE, ISETP, BRA] # the test for a full warp, which most warps fail
  uop.aggregate_results: [S2R, LOP3, POPC, SHFL, IADD3]
  uop.spill_load: [LDL]
  uop.spill_store: [STL]

  # Integers and bits
  mov: [MOV]
  mov.pred: [PLOP3]
  add|sub|neg|addc|subc: [IADD3]
  add|sub|neg|addc|subc.i64: [IADD3, IADD3]
  mul|mad|madc: [IMAD]
  mul|mad|madc.hi: [IMAD_WIDE]
  mul|mad.lo.i16: [PRMT, IMAD] # The machine multiplies whole words, so it extends the operands.
  mad|madc.lo.cc.i32: [IMAD, IADD3]
  mad|madc.hi.cc.i32: [IMAD_WIDE, IADD3]
  mul|mad.wide.i32: [IMAD_WIDE]
  mul|mad|madc.lo.i64: [IMAD_WIDE, IMAD]
  beside.mul|mad|madc.lo.i64: [IMAD, IADD3]
  mul|mad|madc.hi.i64: [IMAD_WIDE*3, IADD3, IMAD_WIDE]
  beside.mul|mad|madc.hi.i64: [IADD3, MOV]
  mul24|mad24: [PRMT, IMAD]
  beside.mul24|mad24: [PRMT]
  div|rem: &divide [I2F, MUFU, IADD3, F2I, IMAD, IMAD_WIDE*2, IMAD, ISETP, IADD3, ISETP, IADD3, LOP3]
  beside.div|rem: [IADD3*2, ISETP, MOV, IADD3, IADD3]
  again.div|rem: [IMAD_WIDE, IADD3, IMAD, ISETP, IADD3, ISETP, IADD3, LOP3]
  by_constant.div|rem: &by_constant [IMAD_WIDE, SHF, IADD3]
  div|rem.s32: *divide
  again.div|rem.s32: [IABS, IMAD_WIDE, IADD3, IMAD, ISETP, IADD3, ISETP, IADD3, ISETP, IADD3, LOP3]
  by_constant.div|rem.s32: *by_constant
  beside.div|rem.s32: [IABS*3, LOP3, ISETP*2, MOV*3, IADD3*3]
  div|rem.i64: [MOV, CALL, I2F, MUFU, IADD3, F2I, IMAD_WIDE*6, IADD3*4, IMAD_WIDE*6, IADD3*4, ISETP*2,
                SEL*2, ISETP*2, SEL*2, RET]
  beside.div|rem.i64: [IMAD*12, IMAD_WIDE*2, IADD3*16, SEL*8, ISETP*3, MOV*10]
  by_constant.div|rem.i64: [IMAD_WIDE*4, IADD3*2, SHF*2]
  abs: [IABS]
  abs.i64: [IADD3, IADD3, SEL]
  beside.abs.i64: [ISETP, SEL]
  min|max: [IMNMX]
  min|max.i64: [ISETP, ISETP, SEL]
  beside.min|max.i64: [SEL]
  sad: [IADD3]
  dp4a|dp2a: [IDP]
  popc: [POPC]
  popc.i64: [POPC, IADD3]
  beside.popc.i64: [POPC]
  bfind|brev: [FLO]
  brev.i64: [FLO, FLO]
  clz: [FLO, IADD3]
  clz|bfind.i64: [ISETP, SEL, FLO, IADD3*2]
  fns: [LOP3*3, POPC*5, ISETP*6, SHF*6]
  beside.fns: [IADD3*14, MOV*4, SEL*2, PRMT*6, BRA*3]
  and|or|xor|not|lop3: [LOP3]
  and|or|xor|not.pred: [PLOP3]
  shl|shr|shf|szext|bmsk: [SHF]
  shl|shr.i64: [SHF]
  beside.shl|shr.i64: [SHF]
  bfe|bfi: [SHF, LOP3]
  prmt: [PRMT]
  setp|istypep: [ISETP]
  setp.i64: [ISETP, ISETP]
  set|slct|cnot: [ISETP, SEL]
  selp: [SEL]
  vadd|vsub|vabsdiff|vmin|vmax|vshl|vshr|vmad|vset: [PRMT, PRMT, IADD3]
  vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2|vset2: [PRMT, PRMT, IADD3, PRMT, PRMT, IADD3, PRMT]
  vadd4|vsub4|vavrg4|vmin4|vmax4|vset4: [LOP3*3, IADD3, LOP3]
  vabsdiff4: [IADD3]

  # Floating point
  add|sub|neg|abs.f32: [FADD]
  mul.f32: [FMUL]
  fma|mad.f32: [FFMA]
  add|sub|neg|abs.f64: [DADD]
  mul.f64: [DMUL]
  fma|mad.f64: [DFMA]
  add|sub|neg|abs|mul|fma|min|max|setp|set.half: [HFMA2]
  min|max.f32: [FMNMX]
  min|max.f64: [DSETP, SEL, LOP3]
  beside.min|max.f64: [SEL, MOV*3]
  setp|testp.f32: [FSETP]
  setp|testp.f64: [DSETP]
  copysign: [LOP3]
  cvt: [F2F]
  cvt.f64: [F2F_64]
  cvt.int.int: [PRMT]
  cvt.sat.int.int: [IMNMX, LOP3]
  cvt.float.int: [I2F]
  cvt.int.float: [F2I]
  cvt.f64.int: [F2F_64]
  cvt.int.f64: [F2F_64]
  cvt.f32.f16: [HFMA2]
  cvt.f32.bf16: [SHF]
  cvt.f32.f32: [FADD]
  cvt.rni|rzi|rmi|rpi.f32.f32: [F2F]
  cvt.tf32.f32: [FSETP, IADD3, LOP3]

  # Approximations scale subnormal operands, unless they flush them.
  rcp|sqrt|rsqrt|lg2|ex2|tanh: [MUFU]
  rcp|sqrt|rsqrt|lg2|ex2.approx.f32: [FSETP, FMUL, MUFU, FMUL]
  rcp|sqrt|rsqrt|lg2|ex2.approx.ftz.f32: [MUFU]
  sin|cos: [FMUL, MUFU]
  div.f32: [FSETP, FMUL, MUFU, FMUL]
  beside.div.f32: [FMUL]
  again.div.f32: [FMUL, FMUL]
  div.full.f32: [FSETP, FMUL, FMUL, MUFU, FMUL]
  beside.div.full.f32: [FSETP, FMUL, FMUL]
  again.div.full.f32: [FMUL, FMUL, FMUL]
  reciprocal.div.full.f32: [FSETP, SEL, FMUL, MUFU, FMUL]
  div.approx.ftz.f32: [MUFU, FMUL]
  again.div.approx.ftz.f32: [FMUL]
  reciprocal.div.approx.ftz.f32: [MUFU]

  # Correctly rounded results refine an approximation, and call a routine for rare operands.
  div.rn|rz|rm|rp.f32: [MUFU, FFMA*5, BRA_OVER, BSYNC_END]
  by_constant.div.rn|rz|rm|rp.f32: [FFMA*5, BRA_OVER, BSYNC_END]
  beside.div.rn|rz|rm|rp.f32: [BSSY, FCHK]
  slow.div.rn|rz|rm|rp.f32: [SHF*2, LOP3*4, IADD3*2, ISETP*2, FSETP*5, PLOP3*2, BRA*5, LOP3, MOV*2, RET]
  rcp.rn|rz|rm|rp.f32: [IADD3, LOP3, ISETP, BRA_OVER, MUFU, FFMA, FADD, FFMA, BSYNC_END]
  beside.rcp.rn|rz|rm|rp.f32: [BSSY]
  slow.rcp.rn|rz|rm|rp.f32: [SHF*2, ISETP*2, BRA*2, MUFU, MOV*2, RET]
  sqrt.rn|rz|rm|rp.f32: [MUFU, BRA_OVER, FMUL, FFMA, FFMA, BSYNC_END]
  beside.sqrt.rn|rz|rm|rp.f32: [BSSY, IADD3, ISETP, FMUL]
  slow.sqrt.rn|rz|rm|rp.f32: [LOP3, MOV, BRA, MOV*2, RET]
  div.f64: [MUFU, DFMA*5, DMUL, DFMA*2, FFMA, FSETP, BRA_OVER, BSYNC_END]
  beside.div.f64: [BSSY, MOV, FSETP]
  slow.div.f64: [MOV*18, LOP3*12, FSETP*2, ISETP*6, SEL*2, IADD3*2, DMUL*2, MUFU, DFMA*8, DSETP*2, BRA*5,
                 BSSY, BSYNC, RET]
  rcp.f64: [MUFU, DFMA*5, BRA_OVER, BSYNC_END]
  beside.rcp.f64: [BSSY, IADD3, FSETP]
  slow.rcp.f64: [DSETP, BRA*3, LOP3*2, IADD3, ISETP, MOV*4, RET]
  sqrt.f64: [MUFU, DMUL, DFMA*2, DMUL, DFMA*3, BRA_OVER, BSYNC_END]
  beside.sqrt.f64: [BSSY, MOV*3, IADD3*2, ISETP, DMUL]
  slow.sqrt.f64: &rare_root [ISETP, BRA*2, DSETP, MOV*6, RET]
  rsqrt.f64: [MUFU, DMUL, DFMA*3, BRA_OVER, BSYNC_END]
  beside.rsqrt.f64: [BSSY, MOV*3, IADD3, ISETP, DMUL]
  slow.rsqrt.f64: *rare_root
  rcp|rsqrt.approx.ftz.f64: [MUFU]

  # Memory
  ld|ldu: [LD]
  ld|ldu.global: [LDG]
  ld.shared: [LDS]
  ld.local: [LDL]
  ld.const|param: [LDC]
  st: [ST]
  st.global: [STG]
  st.shared: [STS]
  st.local: [STL]
  atom: [ATOM]
  atom.cas.i64: [ATOM]
  beside.atom.cas.i64: [MOV*2] # The old and the new value must lie in adjacent registers.
  red: [RED]
  atom|red.shared: [ATOMS]
  atom.shared.cas.i64: [ATOMS]
  # These are loops around a compare-and-swap, whose trips take `shared.atomic_retry_latency`.
  atom|red.shared.add.float: &retried [ATOMS, ISETP, BRA_OVER]
  beside.atom|red.shared.add.float: [BSSY, LDS, FADD, BSYNC]
  atom|red.shared.add|min|max|and|or|xor.i64: *retried
  beside.atom|red.shared.add|min|max|and|or|xor.i64: [BSSY, LDS, IADD3*2, BSYNC]
  prefetch|prefetchu|applypriority|discard: [CCTL]
  membar|fence: [MEMBAR]
  membar|fence.gl|gpu|sys: [MEMBAR, DEPBAR, DEPBAR, CCTL]
  tex|tld4|txq|suld|sust|sured|suq: [TEX]
  beside.tex|tld4|txq|suld|sust|sured|suq: [MOV] # gathers the coordinates in adjacent registers

  # Warps, barriers and control
  shfl: [SHFL]
  vote|activemask: [VOTE]
  match: [MATCH]
  bar|barrier: [BAR]
  bar.warp.sync: [WARPSYNC]
  bra|brx: [BRA]
  call: [CALL]
  ret: [RET]
  exit|trap: [EXIT]
  nanosleep|brkpt|pmevent: [NOP]

  # Tensor cores
  mma: [HMMA]
  wmma.mma: [HMMA]
  beside.wmma.mma: [HMMA]
  wmma.load: [LD]
  beside.wmma.load: [LD*3]
  wmma.load.shared: [LDS]
  wmma.load.c: [LD]
  beside.wmma.load.c: [LD*3]
  wmma.store: [ST]
  beside.wmma.store: [ST*3]
