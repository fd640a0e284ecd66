test(
  'stats',
  executable('stats_tests', 'stats_test.cc', dependencies: [sim_dep, test_dep], override_options: test_options),
  timeout: 300,
)
