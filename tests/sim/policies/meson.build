test(
  'policies',
  executable(
    'policy_tests',
    files('bad_policy_test.cc', 'hooks_test.cc', 'parameter_test.cc', 'shipped_policies_test.cc'),
    dependencies: test_gpu_dep,
    override_options: test_options,
  ),
  timeout: 600,
)
