foreach name : ['diff', 'false_pass', 'ncu_diff', 'slurm_options', 'suite', 'sweep']
  test(
    name,
    python,
    args: ['-B', files(name + '_test.py'), heddle],
    depends: [cuda_libraries, cuda_test_programs['incidents']],
    timeout: 600,
  )
endforeach

test(
  'slurm',
  find_program('with_slurm'),
  args: [python.full_path(), '-B', files('slurm_test.py'), heddle],
  depends: cuda_libraries,
  timeout: 600,
)

test(
  'plugins',
  python,
  args: ['-B', files('plugin_test.py'), heddle, tutorial_program],
  depends: cuda_libraries,
  timeout: 600,
)
