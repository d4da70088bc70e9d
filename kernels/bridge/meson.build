programs += ['bridge/follow', 'bridge/pose', 'bridge/waves']
