isa_library = static_library(
  'isa',
  'diagnostic.cc',
  'dialect.cc',
  'ir.cc',
  'printer.cc',
  'rules/calls.cc',
  'rules/counts.cc',
  'rules/form.cc',
  'rules/mnemonic.cc',
  'rules/operands.cc',
  'rules/overloads.cc',
  'rules/restrictions.cc',
  'rules/tolerance.cc',
  'rules/verifier.cc',
  'source.cc',
  'spelling.cc',
  'word.cc',
  include_directories: root_include,
  dependencies: fmt_dep,
  pic: true,
)

isa_dep = declare_dependency(
  include_directories: root_include,
  link_with: isa_library,
  dependencies: [fmt_dep, threads_dep],
)
