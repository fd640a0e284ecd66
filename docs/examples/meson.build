library_examples = {
  'policies': executable('policies', 'policies.cc', 'try_policies.cc', dependencies: heddle_library_dep),
  'observe': executable('observe', 'observe.cc', dependencies: heddle_library_dep),
}

# The flags are those that docs/tutorial.md shows.
tutorial_program = custom_target(
  'row_sums',
  input: 'row_sums.cu',
  output: 'row_sums',
  command: [nvcc, '-arch=sm_90', '-lineinfo', '@INPUT@', '-o', '@OUTPUT@'],
)
