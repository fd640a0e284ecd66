sim_sources += files(
  'guarded_file.cc',
  'installation.cc',
  'memory_file.cc',
  'output_checks.cc',
  'output_file.cc',
  'quantity.cc',
  'temporary_folder.cc',
)
