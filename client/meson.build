# Loaded when first needed, so by its file's name: Debian has one for each TLS library.
curl = dependency('libcurl', version: '>= 7.76', include_type: 'system')
curl_file = run_command('realpath', '-m', curl.get_variable('libdir') / 'libcurl.so', check: true).stdout()
curl_library = fs.name(curl_file).split('.')[0] + '.so.4'

client_program = executable(
  'ropewalk',
  files(
    'cli/describe.c',
    'cli/download.c',
    'cli/files.c',
    'cli/gltf.c',
    'cli/http.c',
    'cli/jobs.c',
    'cli/libraries.c',
    'cli/local/attempt.c',
    'cli/local/conversion.c',
    'cli/local/local.c',
    'cli/local/record.c',
    'cli/main.c',
    'cli/open.c',
    'cli/outputs.c',
    'cli/private_daemon.c',
    'cli/progress.c',
    'cli/reference_page.c',
    'cli/request.c',
    'cli/scenes.c',
    'cli/selftest.c',
    'cli/status.c',
    'cli/upload.c',
    'cli/watch.c',
    'cli/watched.c',
  ),
  c_args: [
    '-DROPEWALK_DATA_FOLDER="@0@"'.format(get_option('datadir') / 'ropewalk'),
    '-DCURL_LIBRARY="@0@"'.format(curl_library),
  ],
  dependencies: [
    core,
    glib,
    cc.find_library('dl'),
    curl.partial_dependency(compile_args: true),
    gnutls.partial_dependency(compile_args: true),
  ],
  install: true,
)

# The command runs the Python package for scene files, and looks for it in these two places.
run_command('ln', '-sfn', meson.current_source_dir() / 'python', meson.current_build_dir() / 'python', check: true)
install_data('python/__main__.py', install_dir: get_option('datadir') / 'ropewalk/python')
install_subdir(
  'python/ropewalk',
  exclude_directories: '__pycache__',
  install_dir: get_option('datadir') / 'ropewalk/python',
)

install_data(
  'farm/ropewalk.openjd.yaml',
  'farm/ropewalk.sbatch',
  install_dir: get_option('datadir') / 'ropewalk/farm',
)

custom_target(
  output: 'ropewalk_blender.zip',
  command: [python, files('blender/pack.py'), '@OUTPUT@'],
  build_always_stale: true,
  install: true,
  install_dir: get_option('datadir') / 'ropewalk',
)
