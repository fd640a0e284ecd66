test('formats', python, args: [files('formats_test.py'), heddle], timeout: 300)
test('config-defaults', python, args: [files('config_defaults_test.py'), heddle])
