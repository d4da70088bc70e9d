core_sources += files(
  'advance.c',
  'breaks.c',
  'contact.c',
  'dissection.c',
  'errand.c',
  'fronts.c',
  'graph.c',
  'gusts.c',
  'junction_plan.c',
  'junction_runs.c',
  'layout.c',
  'model.c',
  'neighbours.c',
  'network.c',
  'ordering.c',
  'pairs.c',
  'settle.c',
  'strands.c',
  'tables.c',
  'weights.c',
)

# The stages that are little more than the solver.
core_sources += files(
  '../stages/strand_inputs.c',
  '../stages/web/animate.c',
  '../stages/web/orb.c',
  '../stages/web/settle.c',
  '../stages/web/simulation.c',
)
stages += ['web_settle', 'web_animate', 'sample_orb']
