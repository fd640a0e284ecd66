test(
  'stats',
  executable(
    'stats_tests',
    'model_test.cc',
    'stats_test.cc',
    dependencies: [sim_dep, test_dep],
    override_options: test_options,
  ),
  timeout: 300,
)
