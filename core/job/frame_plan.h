/* Which frames a job has, returns, and computes in each stage. */
#pragma once

#include "job/job.h"

/* Sets the shot's range and the output frames, from the request and the inputs loaded so far. */
bool frame_plan_settle(Job *job, Error *error);

/* Sets each stage's frames: the output frames, and whatever later stages will sample. */
bool frame_plan_stages(Job *job, Error *error);
