#pragma once

#include "job/job.h"

/* The result's `report` and `warnings`, as text in the job's arena. */
bool job_write_reports(const Job *job, Result *result, Error *error);
