programs += ['strands/spans', 'strands/fields', 'strands/contact']
