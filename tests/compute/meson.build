suites += {'compute': {'sources': files('test_devices.c')}}
