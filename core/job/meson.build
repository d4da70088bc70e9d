core_sources += files(
  'describe.c',
  'frame_plan.c',
  'geometry_json.c',
  'inputs.c',
  'job_json.c',
  'json.c',
  'keyed_json.c',
  'params_json.c',
  'ports.c',
  'request.c',
  'run.c',
  'schema.c',
)
