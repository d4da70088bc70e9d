core_sources += files(
  'disc_tree.c',
  'pack.c',
  'packer.c',
  'sample_skirt.c',
  'slope.c',
  'spheres.c',
  'surface.c',
  'weld.c',
)
stages += ['petticoat_pack', 'sample_skirt']
