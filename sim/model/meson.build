core_sources += files(
  'flop.cc',
  'kernel_name.cc',
  'launch.cc',
  'source_lines.cc',
  'vector_level.cc',
)
