benchmarks += {'formats': {'sources': files('bench_formats.c')}}
