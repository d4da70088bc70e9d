examples = []
examples += files('orb.json')
