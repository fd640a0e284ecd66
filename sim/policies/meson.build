# Linked whole, since nothing refers to a policy's file.
policies_lib = static_library(
  'heddle-policies',
  'adjacent_blocks.cc',
  'dram_policies.cc',
  'drrip.cc',
  'replacement_policies.cc',
  'stride_prefetcher.cc',
  'tlb.cc',
  'warp_schedulers.cc',
  include_directories: root_include,
  override_options: speed_options,
)
