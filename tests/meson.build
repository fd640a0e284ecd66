test_dep = declare_dependency(
  dependencies: [dependency('gtest', main: true), dependency('gmock')],
  compile_args: [
    '-DHEDDLE_SOURCE_DIR="@0@"'.format(meson.project_source_root()),
    '-DHEDDLE_BUILD_DIR="@0@"'.format(meson.project_build_root()),
  ],
)
# Tests spend their time in the product, and build much faster unoptimised.
test_options = ['optimization=0']

test_gpu_dep = declare_dependency(
  link_with: static_library(
    'test-gpu',
    'sim/test_gpu.cc',
    dependencies: sim_dep,
    override_options: test_options,
  ),
  dependencies: [sim_dep, test_dep],
)

cuda_tools = [
  import('fs').parent(nvcc.full_path()),
  meson.project_source_root() / '.toolchain/disassemblers/nvidia/cu13/bin',
]
nvdisasm = find_program('nvdisasm', dirs: cuda_tools, required: false)

# A test must not inherit ignored or blocked signals, as it would under nohup or in the background.
add_test_setup('default', exe_wrapper: ['env', '--default-signal'], is_default: true)

subdir('docs')
subdir('formats')
subdir('install')
subdir('isa')
subdir('frontend')
subdir('frontend/lexer')
subdir('fuzz')
subdir('sim/config')
subdir('sim/cuda')
subdir('sim/decode')
subdir('sim/execute')
subdir('sim/execute/instructions')
subdir('sim/io')
subdir('sim/policies')
subdir('sim/results')
subdir('sim/timing')
subdir('sim/timing/parts')
subdir('sim/workload')
subdir('tools')
subdir('workloads')

# The tests that use several host threads, apart from the rest so that tools/sanitize builds less.
if get_option('b_sanitize') == 'thread'
  test(
    'races',
    executable(
      'race_tests',
      files('sim/execute/threads_test.cc', 'sim/timing/observer_test.cc', 'sim/timing/timing_test.cc'),
      cpp_args: sanitized_args,
      dependencies: test_gpu_dep,
    ),
    args: '--gtest_filter=Determinism.*:IndependentBlocks.*:Observers.*',
    timeout: 900,
  )
endif
