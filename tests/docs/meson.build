test(
  'extending',
  python,
  args: [files('extending_test.py'), meson.project_build_root()],
  depends: [heddle, library_examples['policies'], library_examples['observe']],
  timeout: 600,
)

test('links', python, args: files('links_test.py'))

test(
  'tutorial',
  python,
  args: [files('tutorial_test.py'), heddle, tutorial_program],
  depends: cuda_libraries,
  timeout: 300,
)
