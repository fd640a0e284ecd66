semantics_tests = executable(
  'semantics_tests',
  'atomic_test.cc',
  'convert_test.cc',
  'coverage_test.cc',
  'float_test.cc',
  'harness.cc',
  'integer_test.cc',
  'lowered_test.cc',
  'mma_test.cc',
  'reals.cc',
  'video_test.cc',
  dependencies: [test_gpu_dep, cuda_headers_dep, dependency('mpfr')],
  override_options: test_options,
)
test('semantics', semantics_tests, timeout: 600)

# Programs that check themselves, for the instructions that touch memory. Only their PTX is needed.
semantics_programs = []
foreach name, flags : {
  'host_rounding': ['-arch=compute_90', '-Xcompiler', '-ffast-math'],
  'matrices': ['-arch=compute_90'],
  'textures': ['-arch=compute_90'],
  'warpgroups': ['-gencode', 'arch=compute_90a,code=compute_90a'],
}
  program = custom_target(
    name,
    input: 'programs' / name + '.cu',
    output: name,
    depend_files: ['programs/expect.h', '../../cuda/features/probe.h'],
    command: [nvcc, flags, '@INPUT@', '-o', '@OUTPUT@'],
  )
  semantics_programs += program
  foreach mode, options : {'timed': [], 'functional': ['--functional', '--check']}
    test(
      'semantics @0@ @1@'.format(name, mode),
      heddle,
      args: ['run', options, name == 'textures' ? ['--expect-faults'] : [], '--', program],
      depends: cuda_libraries,
      timeout: 600,
    )
  endforeach
endforeach
alias_target('semantics-programs', semantics_programs)
