/* A finished job's result in another format, with what that needs of the job itself. */
#pragma once

#include "job/export.h"
#include "job/job.h"

typedef struct {
    const cJSON *request; /* NULL if it is gone */
    const Storage *storage;
    const JobHost *host; /* needed only where export_wants_velocities() */
} Origin;

/* As export_write(). It runs the job again for velocities that the result lacks, and reads the
 * inputs for a picture. */
bool convert_write(const Export *plan, const Result *result, const Origin *origin, Arena *arena,
                   FILE *out, Error *error);
