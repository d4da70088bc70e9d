benchmarks += {'web': {'sources': files('bench_web.c')}}
