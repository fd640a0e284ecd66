# The programs of workloads/suite.yaml. They hold only PTX, which a real driver compiles too.
# name: the oldest architecture that nvcc builds it for
regression_targets = {
  'attention': '80',
  'black_scholes': '75',
  'conjugate_gradient': '75',
  'convolution': '75',
  'fft': '75',
  'gemm': '75',
  'heat3d': '75',
  'hopper_gemm': '90a',
  'json': '75',
  'layer_norm': '75',
  'lennard_jones': '75',
  'pagerank': '75',
  'radix_sort': '75',
  'scan': '75',
  'shortest_paths': '75',
  'spmv': '75',
  'tree_search': '75',
}

json_lexer = custom_target(
  'regression-json-lexer',
  output: 'json_lexer.cu',
  command: [heddle, 'lexgen', 'json', '--namespace', 'json', '-o', '@OUTPUT@'],
)

regression_programs = []
foreach name, architecture : regression_targets
  regression_programs += custom_target(
    'regression-' + name,
    input: [name + '.cu'] + (name == 'json' ? [json_lexer] : []),
    output: name,
    depend_files: ['collectives.cuh', 'graph.cuh', 'hopper.cuh', 'product.cuh', 'workload.cuh'],
    command: [
      nvcc, '-std=c++20', '-O1', '-lineinfo', '-cudart', 'shared', '-I', '@OUTDIR@',
      '-gencode', 'arch=compute_@0@,code=compute_@0@'.format(architecture),
      '@INPUT0@', '-o', '@OUTPUT@',
    ],
    install: true,
    install_dir: private_folder / 'workloads/regression',
  )
endforeach

suite_programs = regression_programs + speed_programs + [wmma_program]
alias_target('suite-programs', suite_programs)
