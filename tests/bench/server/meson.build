benchmarks += {'server': {'sources': files('service.c'), 'dependencies': server_dependencies}}
