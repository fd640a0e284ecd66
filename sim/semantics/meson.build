# Handlers are loops that the compiler must vectorise. With -frounding-math, GCC leaves fma and sqrt
# scalar and Clang everything; so code under directed rounding has no constants to fold, and the
# tests hold each mode against MPFR.
semantics_lib = static_library(
  'heddle-semantics',
  files(
    'atomic_ops.cc',
    'bit_fields.cc',
    'carry.cc',
    'compare.cc',
    'convert.cc',
    'convert_common.cc',
    'float_formats.cc',
    'floating.cc',
    'half.cc',
    'integer.cc',
    'logic.cc',
    'moves.cc',
    'semantics.cc',
    'tensor/dot_product.cc',
    'tensor/factors.cc',
    'tensor/matrix_moves.cc',
    'tensor/mma.cc',
    'tensor/wgmma.cc',
    'tensor/wmma_moves.cc',
    'textures/cube.cc',
    'textures/descriptors.cc',
    'textures/lookups.cc',
    'textures/queries.cc',
    'textures/sampler.cc',
    'textures/surfaces.cc',
    'video.cc',
  ),
  cpp_args: ['-fno-trapping-math'],
  include_directories: root_include,
  dependencies: fmt_dep,
  override_options: speed_options,
)
sim_parts += semantics_lib
