core_sources += files('gap.cc', 'launch_sampler.cc', 'loop_skipper.cc', 'wave_skipper.cc')
