# Each folder adds its programs: benchmarks += {'web': {'sources': files(...)}} is bench_web,
# with 'dependencies' and 'c_args' or 'cpp_args' if it has any.
benchmarks = {}

foreach part : ['strands', 'web', 'petticoat', 'cord', 'chain', 'bridge', 'job', 'formats', 'server']
  subdir(part)
endforeach

timer = executable('timer', 'release/timer.c', dependencies: job_runner)
bench_library = static_library(
  'bench',
  'bench.c',
  'blender.c',
  'release/race.c',
  'round_trip.c',
  c_args: '-DOWN_TIMER="@0@"'.format(timer.full_path()),
  dependencies: [job_runner, glib],
)
foreach name, case : benchmarks
  executable(
    'bench_' + name,
    case['sources'],
    c_args: case.get('c_args', []),
    cpp_args: case.get('cpp_args', []),
    override_options: case.get('override_options', []),
    build_rpath: case.get('build_rpath', ''),
    link_with: bench_library,
    dependencies: [job_runner] + case.get('dependencies', []),
  )
endforeach
subdir('limits')
