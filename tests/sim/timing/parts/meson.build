# These test one part of the timing model at a time, without a kernel.
test(
  'timing-parts',
  executable(
    'timing_part_tests',
    files(
      'cache_tags_test.cc',
      'coalescing_test.cc',
      'dram_channel_test.cc',
      'interconnect_test.cc',
    ),
    dependencies: test_gpu_dep,
    override_options: test_options,
  ),
)
