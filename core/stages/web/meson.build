core_sources += files('hang.c', 'resize.c', 'threads.c')
