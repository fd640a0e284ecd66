# These test one part of the timing model at a time.
test(
  'timing-parts',
  executable(
    'timing_part_tests',
    files(
      'cache_tags_test.cc',
      'coalescing_test.cc',
      'dram_channel_test.cc',
      'interconnect_test.cc',
      'sm_array_test.cc',
    ),
    dependencies: test_gpu_dep,
    override_options: test_options,
  ),
)
