suites += {
  'base': {'sources': files('test_arena.c', 'test_keyed.c', 'test_maths.c', 'test_text.c')},
}

test(
  'no_libm_transcendentals',
  find_program('check_symbols.sh'),
  args: [core_library] + kernel_libraries,
)
