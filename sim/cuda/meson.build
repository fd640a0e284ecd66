python = find_program('python3')
# nvcc may be a link or a wrapper, so it is asked where its headers are.
cuda_include = run_command(python, files('find_headers.py'), nvcc.full_path(), check: true).stdout().strip()
cuda_headers_dep = declare_dependency(compile_args: ['-isystem', cuda_include])

api_lists = custom_target(
  'cuda-api-lists',
  input: ['list_api.py', cuda_include / 'cuda.h'],
  output: [
    'driver_errors.inc',
    'driver_versions.inc',
    'every_function.inc',
    'per_thread_functions.inc',
    'runtime_errors.inc',
    'runtime_names.inc',
  ],
  command: [python, '@INPUT0@', cuda_include, '@OUTDIR@'],
)

binary_needs = [frontend_dep, dependency('libzstd'), dependency('liblz4')]
cuda_binary_dep = declare_dependency(
  link_with: static_library(
    'heddle-cuda-binary',
    files(
      'binary/cubin.cc',
      'binary/device_runtime.cc',
      'binary/fat_binary.cc',
      'binary/ptx_linker.cc',
    ),
    dependencies: binary_needs,
  ),
  dependencies: binary_needs,
)

# Entry points only check and pass on their arguments, and build faster with little optimisation.
# They need some, since the whole library gets their copies of the inline functions that they use.
entry_points = static_library(
  'heddle-cuda-entry-points',
  api_lists,
  files(
    'driver/context_api.cc',
    'driver/copy_api.cc',
    'driver/entry_point_api.cc',
    'driver/graph_api.cc',
    'driver/graph_node_api.cc',
    'driver/launch_api.cc',
    'driver/memory_api.cc',
    'driver/module_api.cc',
    'driver/older_api.cc',
    'driver/per_thread_api.cc',
    'driver/stream_api.cc',
    'driver/tensor_map_api.cc',
    'driver/texture_api.cc',
    'driver/unsupported_api.cc',
    'driver/virtual_memory_api.cc',
    'runtime/copy_api.cc',
    'runtime/device_api.cc',
    'runtime/graph_api.cc',
    'runtime/graph_node_api.cc',
    'runtime/launch_api.cc',
    'runtime/library_api.cc',
    'runtime/memory_api.cc',
    'runtime/pool_api.cc',
    'runtime/registration_api.cc',
    'runtime/stream_api.cc',
    'runtime/texture_api.cc',
  ),
  include_directories: root_include,
  dependencies: [cuda_headers_dep, fmt_dep],
  override_options: ['optimization=1'],
)

# Its symbols bind within it, so a program's own fmt or yaml-cpp never meets the simulator's.
cuda_library = shared_library(
  'heddle-cuda',
  api_lists,
  files(
    'host/api_error.cc',
    'host/capture.cc',
    'host/context.cc',
    'host/copy_engine.cc',
    'host/device_attributes.cc',
    'host/device_code.cc',
    'host/error_names.cc',
    'host/failed_calls.cc',
    'host/graph.cc',
    'host/graph_update.cc',
    'host/host_effects.cc',
    'host/host_functions.cc',
    'host/host_watch.cc',
    'host/jit_options.cc',
    'host/kernels.cc',
    'host/loading.cc',
    'host/memory.cc',
    'host/modules.cc',
    'host/run_ahead.cc',
    'host/scheduler.cc',
    'host/streams.cc',
    'host/textures.cc',
    'host/thread_watch.cc',
    'host/transfers.cc',
    'host/value_waits.cc',
    'host/virtual_memory.cc',
  ),
  link_whole: entry_points,
  dependencies: [sim_dep, cuda_binary_dep, cuda_headers_dep, dl_dep],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-Bsymbolic-functions',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'exports.map',
  install: true,
  install_dir: private_folder,
  install_rpath: '$ORIGIN',
)

cuda_libraries = [cuda_library]
# Meson's own versioned names cannot give two libraries that differ only in the version.
foreach name, alias : {
  'libcudart.so': ['', '13', 'alias_library.cc', ['runtime/cuda13.map']],
  'cudart.so': ['lib', '12', 'runtime/cuda12_api.cc', ['runtime/cuda12.map']],
  'cuda.so': ['lib', '1', 'alias_library.cc', []],
}
  alias_args = []
  foreach script : alias[3]
    alias_args += '-Wl,--version-script=' + meson.current_source_dir() / script
  endforeach
  cuda_libraries += shared_library(
    name,
    alias[2],
    name_prefix: alias[0],
    name_suffix: alias[1],
    link_with: cuda_library,
    dependencies: cuda_headers_dep,
    link_args: alias_args,
    link_depends: alias[3],
    install: true,
    install_dir: private_folder,
    install_rpath: '$ORIGIN',
  )
endforeach

# Every process of a run loads this in a namespace of its own, where only the C library belongs.
cuda_libraries += shared_library(
  'heddle-loader',
  api_lists,
  files('loader/audit.cc', 'loader/compilers.cc', 'loader/libraries.cc', 'loader/static_runtime.cc'),
  include_directories: root_include,
  dependencies: dl_dep,
  cpp_args: ['-fno-exceptions'],
  link_args: ['-static-libstdc++', '-static-libgcc'],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  install: true,
  install_dir: private_folder,
)
alias_target('cuda-libraries', cuda_libraries)

cuda_launcher_dep = declare_dependency(
  link_with: static_library(
    'heddle-cuda-launcher',
    'run_program.cc',
    dependencies: sim_dep,
    cpp_args: [
      '-DHEDDLE_BUILT_LIBRARIES="sim/cuda"',
      '-DHEDDLE_INSTALLED_LIBRARIES="@0@"'.format(up_from['bindir'] / private_folder),
    ],
  ),
)
