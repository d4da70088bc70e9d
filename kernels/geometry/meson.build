programs += ['geometry/bvh']
