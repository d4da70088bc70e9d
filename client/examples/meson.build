examples = []
examples += ['orb']
