sim_sources += files(
  'installation.cc',
  'output_checks.cc',
  'output_file.cc',
  'quantity.cc',
  'temporary_folder.cc',
  'yaml.cc',
  'yaml_reader.cc',
)
