core_sources += files(
  'advance.c',
  'breaks.c',
  'contact.c',
  'dissection.c',
  'graph.c',
  'gusts.c',
  'junctions_plan.c',
  'junctions_solve.c',
  'layout.c',
  'network.c',
  'ordering.c',
  'settle.c',
  'step.c',
  'strands.c',
  'tables.c',
)

# The stages that are little more than the solver.
core_sources += files(
  '../stages/web/animate.c',
  '../stages/web/orb.c',
  '../stages/web/settle.c',
  '../stages/web/simulation.c',
)
stages += ['web_settle', 'web_animate', 'sample_orb']
