test(
  'run',
  executable(
    'run_tests',
    'run_test.cc',
    include_directories: root_include,
    dependencies: [json_dep, test_dep],
    override_options: test_options,
  ),
  depends: [heddle, cuda_libraries, speed_programs],
  timeout: 600,
)

test(
  'accuracy',
  find_program('python3'),
  args: ['-B', files('../../tools/calibration/accuracy.py'), '--quick', '--build', meson.project_build_root()],
  depends: [heddle, cuda_libraries, calibration_programs],
  timeout: 600,
)

foreach name : ['outputs', 'profile']
  test(
    name,
    python,
    args: [files(name + '_test.py'), meson.project_build_root()],
    depends: [heddle, cuda_libraries, suite_programs],
    timeout: 300,
  )
endforeach

test('layers', python, args: files('dev/layers_test.py'))
test('record', python, args: ['-B', files('record_test.py')])

subdir('experiments')
subdir('report')
