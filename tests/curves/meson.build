suites += {'curves': {'sources': files('test_sweep.c')}}
