benchmarks += {
  'chain': {
    'sources': files('chain.c'),
    'c_args': ['-DBLENDER_SCRIPT="@0@"'.format(meson.current_source_dir() / 'blender_links.py')],
  },
}
