programs += ['web/hang']
