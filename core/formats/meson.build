core_dependencies += dependency('cairo', version: '>= 1.16', include_type: 'system')

compression = get_option('mesh_compression')
meshopt = cc.find_library('meshoptimizer', has_headers: 'meshoptimizer.h', required: compression)
draco = dependency('draco', version: '>= 1.5', required: compression, include_type: 'system')
cpp = find_program('c++', required: compression)
has_draco = draco.found() and cpp.found()
core_dependencies += meshopt
# Compiled apart, since one C++ source would change the linker of every program.
if has_draco
  core_dependencies += [draco, cc.find_library('stdc++')]
  core_sources += custom_target(
    input: ['gltf/draco.cpp', 'gltf/draco.h'],
    output: 'draco.o',
    command: [cpp, '-std=c++17', '-O2', '-fPIC', '-c', '@INPUT0@', '-o', '@OUTPUT@'],
  )
endif
configure_file(
  output: 'libraries.h',
  configuration: {'HAS_DRACO': has_draco.to_int(), 'HAS_MESHOPT': meshopt.found().to_int()},
)

core_sources += files(
  'cache/attach.c',
  'cache/pc2_write.c',
  'cache/read.c',
  'gltf/animation.c',
  'gltf/compression.c',
  'gltf/file.c',
  'gltf/nodes.c',
  'gltf/output.c',
  'gltf/read.c',
  'gltf/tubes.c',
  'gltf/uvs.c',
  'gltf/write.c',
  'gltf/write_mesh.c',
  'io/binary.c',
  'io/census.c',
  'io/decimal.c',
  'io/document.c',
  'io/scanner.c',
  'io/stream.c',
  'json/write.c',
  'obj/read.c',
  'obj/write.c',
  'ply/columns.c',
  'ply/header.c',
  'ply/read.c',
  'ply/write.c',
  'preview/camera.c',
  'preview/canvas.c',
  'preview/develop.c',
  'preview/draw.c',
  'preview/options.c',
  'preview/paint.c',
  'preview/preview.c',
  'preview/setting.c',
  'safetensors/early_writer.c',
  'safetensors/read.c',
  'safetensors/tensors.c',
  'safetensors/write.c',
  'stl/read.c',
  'usd/cuts.c',
  'usd/instances.c',
  'usd/materials.c',
  'usd/shapes.c',
  'usd/text.c',
  'usd/usda.c',
  'view/looks.c',
  'view/parts.c',
  'view/selection.c',
)
