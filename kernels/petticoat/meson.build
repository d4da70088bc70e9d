programs += [
  'petticoat/crossings',
  'petticoat/drape',
  'petticoat/gathers',
  'petticoat/hang',
  'petticoat/layers',
  'petticoat/pack',
  'petticoat/repair',
  'petticoat/shell',
  'petticoat/slopes',
  'petticoat/time_filter',
]
