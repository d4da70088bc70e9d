/* The link models that a chain cycles through, and what their joints allow. */
#pragma once

#include "chain/links.h"
#include "stages/chain/link_model.h"
#include "stages/stage.h"

/* In chain.links, model m is read from and written to this port plus m. */
#define FIRST_LINK_PORT 1

/* Any curve measured in such links still has a finite square. */
#define LEAST_LINK_SIZE 1e-9

typedef struct {
    int count;
    LinkModel models[MAX_LINK_MODELS];
    int ports[MAX_LINK_MODELS];
    LinkShapes shapes; /* all but its `rounding` */
    double max_twist;  /* turns, at one joint */
} LinkSet;

/* Scans the stage's link meshes, or makes one, and reports their sizes. What `given` does not leave
 * NaN overrides the first model's size, as `axis` does its long axis. */
bool link_set_load(const StageContext *context, LinkSize given, const double axis[3], LinkSet *set,
                   Error *error);

/* Refuses sizes that could not be threaded together. NaN passes. */
bool link_size_check(LinkSize size, Error *error);
