programs += ['petticoat/crossings', 'petticoat/layers', 'petticoat/pack']
