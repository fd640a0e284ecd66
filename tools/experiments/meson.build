# plan/ turns a suite or a study into points, run/ runs those and keeps what they give, and results/
# judges and presents that. profile/ compares a run with a profile from Nsight Compute.
#
# Suites, sweeps and diffs spend their time in the runs that they start, so this is built
# unoptimised, which is quicker.
experiments_needs = [report_dep, cuda_launcher_dep, dependency('libxxhash')]
experiments_dep = declare_dependency(
  link_with: static_library(
    'heddle-experiments',
    files(
      'files.cc',
      'plan/configs.cc',
      'plan/experiment.cc',
      'plan/grid.cc',
      'plan/params.cc',
      'plan/point_planner.cc',
      'plan/workload.cc',
      'profile/csv_table.cc',
      'profile/error_page.cc',
      'profile/error_text.cc',
      'profile/kernel_finder.cc',
      'profile/launch_pairs.cc',
      'profile/local_numbers.cc',
      'profile/ncu_export.cc',
      'profile/ncu_metrics.cc',
      'profile/profile_errors.cc',
      'results/baseline.cc',
      'results/comparison.cc',
      'results/csv.cc',
      'results/junit.cc',
      'results/kernel_pairs.cc',
      'results/statistic_names.cc',
      'results/sweep_results.cc',
      'results/verdict.cc',
      'run/attempt.cc',
      'run/builds.cc',
      'run/excerpts.cc',
      'run/fingerprint.cc',
      'run/point.cc',
      'run/processes.cc',
      'run/run_on_slurm.cc',
      'run/run_points.cc',
      'run/simulation_check.cc',
      'run/slurm_commands.cc',
      'run/store.cc',
      'text.cc',
      'yaml_values.cc',
    ),
    dependencies: experiments_needs,
    override_options: ['optimization=0'],
  ),
  dependencies: experiments_needs,
)
