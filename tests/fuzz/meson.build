# Only tools/sanitize makes a build that libFuzzer can steer.
if cxx.get_id() == 'clang' and get_option('b_sanitize') == 'address,undefined'
  foreach name, needs : {
    'expression': frontend_dep,
    'fat_binary': cuda_binary_dep,
    'npy': sim_dep,
    'packed': [frontend_dep, dependency('libzstd')],
    'ptx': [sim_dep, cuda_binary_dep],
    'spec': lexer_engines_dep,
  }
    executable(
      name + '_fuzzer',
      name + '_fuzzer.cc',
      name == 'ptx' ? 'token_mutator.cc' : [],
      dependencies: needs,
      link_args: '-fsanitize=fuzzer',
    )
  endforeach
endif

test(
  'wild-kernels',
  executable(
    'wild_kernel_tests',
    files('wild_kernel.cc', 'wild_kernel_test.cc'),
    dependencies: test_gpu_dep,
    override_options: test_options,
  ),
  timeout: 600,
)
