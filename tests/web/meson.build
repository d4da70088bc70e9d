suites += {
  'web': {
    'sources': files(
      'measure.c',
      'room.c',
      'test_base.c',
      'test_bounds.c',
      'test_disturbed.c',
      'test_doubling.c',
      'test_dressing.c',
      'test_follow.c',
      'test_grow.c',
      'test_hung.c',
      'test_knit.c',
      'test_orb.c',
      'test_pipeline.c',
      'test_rays.c',
      'test_set.c',
      'test_space.c',
      'test_walk.c',
      'walk.c',
    ),
  },
}
