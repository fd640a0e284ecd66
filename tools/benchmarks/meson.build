# It runs re2c and the compiler itself, on whichever spec it is given.
simdjson_dep = dependency('simdjson', required: false)
if simdjson_dep.found()
  executable(
    'lexer_benchmark',
    'hard_texts.cc',
    'lexer_benchmark.cc',
    're2c_lexers.cc',
    dependencies: [lexer_engines_dep, fmt_dep, simdjson_dep, dependency('benchmark')],
  )
endif

executable(
  'semantics_benchmark',
  'semantics_benchmark.cc',
  dependencies: [sim_dep, dependency('benchmark')],
)

executable(
  'simulator_benchmark',
  'simulator_benchmark.cc',
  dependencies: [sim_dep, dependency('benchmark')],
)

executable('decoder_benchmark', 'decoder_benchmark.cc', dependencies: [sim_dep, dependency('benchmark')])

executable(
  'parser_benchmark',
  'parser_benchmark.cc',
  dependencies: [frontend_dep, dependency('benchmark')],
)

executable(
  'cuda_benchmark',
  'cuda_benchmark.cc',
  link_with: cuda_library,
  dependencies: [cuda_headers_dep, dependency('benchmark')],
)

# tools/benchmarks/commands builds its own copy, which can load another build's library.
executable('c_api_user', 'c_api_user.c', include_directories: '../../frontend/c', link_with: c_library)
