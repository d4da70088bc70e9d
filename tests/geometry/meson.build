suites += {'bvh': {'sources': files('test_bvh.c')}}
