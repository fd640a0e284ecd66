write_sweep_page = executable(
  'write_sweep_page',
  'write_sweep_page.cc',
  dependencies: report_dep,
  override_options: test_options,
)

foreach name : ['command', 'pages', 'peaks']
  test(
    'report-' + name,
    find_program('python3'),
    args: ['-B', files(name + '_test.py')],
    env: {'HEDDLE_BUILD_DIR': meson.project_build_root()},
    depends: [heddle, write_sweep_page],
    timeout: 600,
  )
endforeach
