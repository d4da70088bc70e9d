suites += {'compute': {'sources': files('interposer.c', 'test_devices.c', 'test_driver.c')}}

shared_module('interposer', 'interposer.c', include_directories: test_includes, dependencies: opencl)
shared_module('name_kernels', 'name_kernels.c', dependencies: opencl.partial_dependency(compile_args: true))
