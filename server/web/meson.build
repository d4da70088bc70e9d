page_files += files(
  'api.js',
  'details.js',
  'elements.js',
  'index.html',
  'page.css',
  'page.js',
  'result.js',
  'shapes.js',
  'viewer.js',
)

# Embedded, so that the page works offline and the daemon needs no other file.
three = get_option('three_dir')
if fs.is_dir(three)
  page_files += files(three / 'build/three.min.js', three / 'examples/js/controls/OrbitControls.js')
else
  warning('three.js is not in ' + three + ', so the web page will have no 3D view')
endif
