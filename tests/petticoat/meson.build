suites += {'petticoat': {'sources': files('brute_force.c', 'scenes.c', 'test_pack.c')}}
