fuzz_targets = files('seeds.c', 'targets.c')

# run.sh builds this with the instrumentation that it needs.
if cc.get_id() == 'clang'
  executable(
    'fuzz',
    'main.c',
    fuzz_targets,
    dependencies: job_runner,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endif
