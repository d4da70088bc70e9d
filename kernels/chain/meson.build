programs += ['chain/curve', 'chain/links']
