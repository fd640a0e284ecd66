# The lexer's tables are made from a YAML spec during the build, so this can use only isa/.
yaml_reader_dep = declare_dependency(
  link_with: static_library('yaml_reader', 'yaml.cc', 'yaml_reader.cc', dependencies: [isa_dep, yaml_dep]),
  dependencies: [isa_dep, yaml_dep],
)
