# The headers here are what a driver uses to start and record a run. Below them:
#   model/      the statistics as types, their keys, and how launches add up
#   json/       writes and reads that model
#   text/       words it for people
#   recording/  carries results from the simulating processes to the model, and writes traces
sim_sources += files(
  'incidents.cc',
  'json/json_object.cc',
  'json/json_value.cc',
  'json/read_statistics.cc',
  'json/write_statistics.cc',
  'launch_chooser.cc',
  'model/metrics.cc',
  'model/peaks.cc',
  'model/sums.cc',
  'recording/activity.cc',
  'recording/host_meter.cc',
  'recording/journal.cc',
  'recording/journal_statistics.cc',
  'recording/kernel_profile.cc',
  'recording/progress_line.cc',
  'recording/run_recorder.cc',
  'recording/run_report.cc',
  'recording/trace.cc',
  'run_options.cc',
  'run_options_json.cc',
  'text/summary.cc',
  'text/wording.cc',
)
