programs += ['strands/spans', 'strands/fields']
