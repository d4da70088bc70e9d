programs += ['web/hang', 'web/knit']
