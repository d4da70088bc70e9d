suites += {
  'server': {'sources': files('test_messages.c', 'test_worker.c'), 'dependencies': [server]},
}

# For the end-to-end tests under load. Only the server's own files are instrumented, which is quick.
race_flags = ['-fsanitize=thread', '-O1', '-g1']
if (
  get_option('buildtype') == 'release'
  and get_option('b_sanitize') == 'none'
  and cc.links('int main(void) { return 0; }', args: race_flags, name: 'ThreadSanitizer')
)
  executable(
    'ropewalkd_tsan',
    server_main,
    server_sources,
    embedded,
    include_directories: '../../server',
    dependencies: server_dependencies,
    c_args: race_flags,
    link_args: race_flags,
  )
endif
