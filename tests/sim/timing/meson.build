test(
  'timing',
  executable(
    'timing_tests',
    files(
      'aggregation_test.cc',
      'index_hash_test.cc',
      'key_sweep_test.cc',
      'locality_test.cc',
      'mechanisms_test.cc',
      'observer_test.cc',
      'occupancy_test.cc',
      'sampling_test.cc',
      'sprint_test.cc',
      'timing_test.cc',
    ),
    dependencies: [test_gpu_dep, cuda_headers_dep],
    override_options: test_options,
  ),
  timeout: 600,
)
