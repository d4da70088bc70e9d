benchmarks += {'bridge': {'sources': files('bench_bridge.c')}}
