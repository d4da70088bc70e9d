strands_benchmark = {'sources': files('bench_strands.c', '../../strands/scenes.c')}

jolt_prefix = get_option('jolt_prefix')
if jolt_prefix != '' and add_languages('cpp', required: false, native: false)
  jolt = meson.get_compiler('cpp').find_library('Jolt', dirs: jolt_prefix / 'lib', required: false)
  if jolt.found()
    # Jolt's headers must be compiled as its library was; these are conda-forge's settings.
    jolt_arguments = ['-isystem', jolt_prefix / 'include', '-DNDEBUG']
    foreach name : ['SHARED_LIBRARY', 'CROSS_PLATFORM_DETERMINISTIC', 'OBJECT_STREAM']
      jolt_arguments += '-DJPH_' + name
    endforeach
    if host_machine.cpu_family() == 'x86_64'
      jolt_arguments += ['-mavx2', '-mbmi', '-mpopcnt', '-mlzcnt', '-mf16c']
    endif
    strands_benchmark += {
      'sources': strands_benchmark['sources'] + files('jolt_web.cpp'),
      'c_args': ['-DHAS_JOLT'],
      'cpp_args': jolt_arguments,
      'override_options': ['cpp_std=c++17'],
      'build_rpath': jolt_prefix / 'lib',
      'dependencies': [jolt],
    }
  endif
endif

benchmarks += {'strands': strands_benchmark}
