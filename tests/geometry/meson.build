suites += {'bvh': {'sources': files('test_bvh.c')}}
suites += {'triangles': {'sources': files('test_triangles.c')}}
