#pragma once

#include "strands/tables.h"

/* One time step, in scene units, for threads that weigh 1 for each unit of length. */
typedef struct {
    Vec3d acceleration;  /* gravity, and the drag of the wind on a thread at rest */
    double lead;         /* the step times BDF2's 2/3, or all of it for backward Euler */
    double inverse_last; /* 1 over the last step's lead; 0 to start from rest */
    double memory;       /* the share of the last step's change that BDF2 repeats */
    double guess;        /* the share of the last step's motion that the first guess repeats */
    double travel;       /* the lead, shortened by drag */
    double half_inertia; /* the stiffness of half a unit of mass */
    double axial;        /* force for each unit of strain */
    double steadiness;   /* over an edge's length: its least stiffness across itself */
    int32_t rewinds;     /* takes the last step again, from where it started */
    int32_t has_field, has_bend, has_contact;
} SpanStep;
