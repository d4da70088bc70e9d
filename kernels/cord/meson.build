programs += ['cord/wrap', 'cord/poses']
