core_sources += files('bvh.c', 'bvh_build.c', 'bvh_collider.c')
