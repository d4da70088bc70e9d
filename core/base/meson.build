core_sources += files('arena.c', 'error.c', 'keyed.c', 'param.c', 'report.c', 'shot.c', 'text.c')
