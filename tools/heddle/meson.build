heddle_dependencies = [sim_dep, cuda_launcher_dep, report_dep]
heddle_sources = files('complete.cc', 'main.cc')

# The lexer's commands.
heddle_sources += files('array_folder.cc', 'lex.cc', 'lexgen.cc', 'lexing_command.cc', 'token_listing.cc')
heddle_sources += files('listing_writer.cc', 'parse.cc', 'syntax_error_message.cc', 'tree_listing.cc')

# The parser's commands.
heddle_sources += files('check.cc', 'dump.cc', 'fmt.cc', 'frontend_json.cc', 'pack.cc', 'reading_options.cc')

# The simulator's commands.
heddle_sources += files('config.cc', 'recording_options.cc', 'report.cc', 'report_on_signal.cc', 'run.cc')

# Comparing runs, and making many.
heddle_sources += files('diff.cc', 'experiment_arguments.cc', 'point.cc', 'suite.cc', 'sweep.cc')
heddle_dependencies += experiments_dep

# Parsing arguments takes no time, and CLI11 builds much faster unoptimised. This is linked last,
# because the linker keeps the first copy of each inline function, such as those of std::string.
command_line_lib = static_library(
  'heddle-command-line',
  'command_line.cc',
  include_directories: root_include,
  dependencies: dependency('CLI11'),
  override_options: ['optimization=0'],
)
heddle_dependencies += declare_dependency(link_with: command_line_lib)
