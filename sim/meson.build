sim_sources = []
# What runs for every simulated instruction, and so is built for speed.
core_sources = []
# Libraries of the folders that need compiler flags of their own.
sim_parts = []
# Sanitized code would take far longer to build this way.
speed_options = get_option('b_sanitize') == 'none' ? ['optimization=3'] : []
subdir('io')
subdir('model')
subdir('execute')
subdir('decode')
subdir('timing')
subdir('policies')
subdir('device')
subdir('config')
subdir('results')
subdir('workload')

sim_parts += static_library(
  'heddle-core',
  core_sources,
  include_directories: root_include,
  dependencies: [fmt_dep, threads_dep],
  override_options: speed_options,
)
dl_dep = cxx.find_library('dl', required: false)
sim_needs = [frontend_dep, gpu_reader_dep, lexer_engines_dep, yaml_reader_dep, json_dep, threads_dep, dl_dep]
sim_lib = static_library('heddle-sim', sim_sources, dependencies: sim_needs, link_whole: sim_parts)
sim_dep = declare_dependency(link_with: sim_lib, link_whole: policies_lib, dependencies: sim_needs)

# For researchers' own programs.
heddle_library = shared_library(
  'heddle',
  link_whole: [sim_lib, policies_lib, frontend_library, isa_library],
  dependencies: sim_needs,
  version: meson.project_version(),
  install: true,
  install_rpath: '$ORIGIN/heddle',
)
heddle_library_dep = declare_dependency(link_with: heddle_library, include_directories: root_include)

subdir('cuda')
