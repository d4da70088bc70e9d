examples = []
examples += files('orb.json')
examples += files('chain.json')
