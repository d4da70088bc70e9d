core_sources += files(
  'crew.c',
  'device.c',
  'devices.c',
  'feed.c',
  'opencl.c',
  'opencl_commands.c',
  'opencl_memory.c',
  'self_test.c',
  'thread_pool.c',
)
