core_sources += files('device.cc')
