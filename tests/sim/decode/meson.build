test(
  'decode',
  executable(
    'decode_tests',
    files(
      'calls_test.cc',
      'control_flow_test.cc',
      'language_test.cc',
      'like_ptxas_test.cc',
      'passes_test.cc',
      'random_kernel_test.cc',
    ),
    dependencies: test_gpu_dep,
    override_options: test_options,
  ),
  timeout: 600,
)

if nvdisasm.found()
  with_cuda_tools = environment()
  with_cuda_tools.prepend('PATH', cuda_tools)
  compared = []
  foreach name : ['bfs', 'nbody', 'reduce', 'saxpy', 'sgemm', 'stencil']
    compared += custom_target(
      name + '_ptx',
      input: meson.project_source_root() / 'workloads' / 'speed' / name + '.cu',
      output: name + '.ptx',
      command: [nvcc, '-arch=sm_90', '-ptx', '@INPUT@', '-o', '@OUTPUT@'],
    )
  endforeach
  test(
    'decoder against ptxas',
    find_program(meson.project_source_root() / 'tools' / 'compare_decoder'),
    # These kernels have so few registers that two more are a fifth.
    args: ['--heddle', heddle.full_path(), '--limits', '10', '25', compared],
    depends: heddle,
    env: with_cuda_tools,
    timeout: 600,
  )
endif
