web_files = files(
  'web/activity.js',
  'web/chart.js',
  'web/code.js',
  'web/dom.js',
  'web/findings.js',
  'web/format.js',
  'web/kernel.js',
  'web/lines.js',
  'web/listing.js',
  'web/page.css',
  'web/page.html',
  'web/report.css',
  'web/report.js',
  'web/roofline.js',
  'web/states.js',
  'web/sweep.js',
  'web/sweep_plot.js',
  'web/sweep_values.js',
  'web/syntax.js',
  'web/timeline.js',
  'web/traffic.js',
  'web/widgets.js',
)

# For the command alone: the CUDA libraries carry no pages.
report_lib = static_library(
  'heddle-report',
  files(
    'access_size.cc',
    'diagnosis.cc',
    'hot_lines.cc',
    'loads.cc',
    'page.cc',
    'report_page.cc',
    'saved_run.cc',
    'sweep_page.cc',
    'timeline.cc',
  ),
  custom_target(
    'report_web_files',
    input: web_files,
    output: 'web_files.cc',
    command: [embed_files, 'tools/report/page.h', 'heddle::sim::report::webFile', '@INPUT@'],
    capture: true,
  ),
  dependencies: sim_dep,
)
report_dep = declare_dependency(link_with: report_lib, dependencies: sim_dep)
