programs += ['petticoat/pack']
