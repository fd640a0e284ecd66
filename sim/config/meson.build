sim_sources += files('keys.cc', 'load.cc', 'migrations.cc', 'show.cc', 'validate.cc')
