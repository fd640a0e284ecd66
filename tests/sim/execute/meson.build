sanitized_args = ['-DHEDDLE_IS_SANITIZED=@0@'.format(get_option('b_sanitize') != 'none')]
test(
  'exec',
  executable(
    'exec_tests',
    files(
      'async_test.cc',
      'check_test.cc',
      'control_test.cc',
      'deadlock_test.cc',
      'footprint_test.cc',
      'late_copy_test.cc',
      'lockstep_test.cc',
      'memory_test.cc',
      'threads_test.cc',
    ),
    cpp_args: sanitized_args,
    dependencies: test_gpu_dep,
    override_options: test_options,
  ),
  timeout: 600,
)
