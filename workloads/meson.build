# Ordinary CUDA programs, for the tests and for tools/benchmarks/speed.
speed_programs = []
foreach name : ['bfs', 'nbody', 'reduce', 'saxpy', 'sgemm', 'stencil']
  speed_programs += custom_target(
    name,
    input: 'speed' / name + '.cu',
    output: name,
    command: [nvcc, '-O2', '-cudart', 'shared', '@INPUT@', '-o', '@OUTPUT@'],
    install: true,
    install_dir: private_folder / 'workloads',
  )
endforeach

# These complete the sixteen of tools/benchmarks/speed.
wider_programs = []
foreach name : [
  'chase',
  'divergent',
  'gather',
  'grid_sync',
  'half_math',
  'hot_atomics',
  'launches',
  'mma_gemm',
  'texture',
  'wgmma_gemm',
]
  wider_programs += custom_target(
    name,
    input: 'speed' / name + '.cu',
    output: name,
    depend_files: ['speed/common.cuh', 'speed/gemm_host.cuh'],
    command: [nvcc, '-O2', '-arch=sm_90a', '-cudart', 'shared', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach
alias_target('speed-programs', speed_programs + wider_programs)

# For tools/benchmarks/scaling.
scaling_programs = []
foreach name : ['empty', 'relax', 'sort', 'tensor_gemm']
  program = custom_target(
    name,
    input: 'scaling' / name + '.cu',
    output: name,
    command: [nvcc, '-O2', '-arch=sm_90', '-cudart', 'shared', '@INPUT@', '-o', '@OUTPUT@'],
    install: name == 'tensor_gemm',
    install_dir: private_folder / 'workloads',
  )
  scaling_programs += program
  if name == 'tensor_gemm'
    wmma_program = program
  endif
endforeach
persistent_gemm = custom_target(
  'persistent_gemm',
  input: 'scaling/persistent_gemm.cu',
  output: 'persistent_gemm',
  depend_files: ['regression/hopper.cuh', 'regression/product.cuh', 'regression/workload.cuh'],
  command: [
    nvcc, '-std=c++20', '-O2', '-cudart', 'shared', '-gencode', 'arch=compute_90a,code=compute_90a',
    '@INPUT@', '-o', '@OUTPUT@',
  ],
)
scaling_programs += persistent_gemm
alias_target('scaling-programs', scaling_programs)

subdir('calibration')
