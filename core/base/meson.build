core_sources += files(
  'arena.c',
  'error.c',
  'file_kind.c',
  'json.c',
  'keyed.c',
  'param.c',
  'problem_document.c',
  'report.c',
  'shot.c',
  'text.c',
)
