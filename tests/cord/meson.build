suites += {
  'cord': {
    'sources': files(
      'measure.c',
      'scenes.c',
      'test_cases.c',
      'test_guides.c',
      'test_meshes.c',
      'test_properties.c',
      'test_searches.c',
      'test_shots.c',
      'test_strands.c',
      'test_time.c',
    ),
  },
}
