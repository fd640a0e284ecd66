project(
  'heddle',
  'c',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=2', 'libdir=lib'],
)

cxx = meson.get_compiler('cpp')
add_project_arguments(
  # Simulated arithmetic must round exactly where the source says so.
  '-ffp-contract=off',
  '-fno-math-errno',
  '-fno-semantic-interposition',
  '-Wno-missing-field-initializers',
  # Hot loops join conditions with & and |, so that the host need not guess a branch.
  cxx.get_supported_arguments('-Wno-bitwise-instead-of-logical'),
  '-DHEDDLE_VERSION="@0@"'.format(meson.project_version()),
  language: 'cpp',
)

root_include = include_directories('.')
fmt_dep = dependency('fmt')
yaml_dep = dependency('yaml-cpp')
json_dep = dependency('nlohmann_json')
threads_dep = dependency('threads')
nvcc = find_program('.toolchain/cuda/bin/nvcc', 'nvcc', '/usr/local/cuda/bin/nvcc')

# Installed files find each other by relative paths, so that an installation can be moved.
up_from = {}
foreach folder : ['bindir', 'libdir']
  steps = []
  foreach part : get_option(folder).split('/')
    assert(part != '', folder + ' must lie inside the prefix')
    steps += '..'
  endforeach
  up_from += {folder: '/'.join(steps)}
endforeach
# For the CUDA libraries, which must not replace NVIDIA's, and for those that an archive bundles.
private_folder = get_option('libdir') / 'heddle'

subdir('isa')
subdir('frontend')
subdir('sim')
subdir('workloads')
subdir('tools')
# Defined here so that it lands at build/heddle.
heddle = executable(
  'heddle',
  heddle_sources,
  dependencies: heddle_dependencies,
  install: true,
  install_rpath: '$ORIGIN' / up_from['bindir'] / private_folder,
)
alias_target('product', heddle, cuda_libraries)
subdir('workloads/regression')
subdir('tools/install')

with_tests = true
foreach name : ['benchmark', 'gmock', 'gtest', 'mpfr']
  with_tests = with_tests and dependency(name, required: get_option('tests')).found()
endforeach
if with_tests
  subdir('tools/benchmarks')
  subdir('docs/examples')
  subdir('tests')
endif
