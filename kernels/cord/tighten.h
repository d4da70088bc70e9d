/* What the kernels that tighten routes share with their stage. */
#pragma once

#include "cord/wrap.h"

/* How many times fewer links a band has at first than in the end. */
#define BAND_COARSEST 4

/* A point of the band that tightens a route, as it was when it last looked at the mesh. */
typedef struct {
    Vec3 anchor;
    float clearance;
    Vec3 wall;    /* the way that the mesh faces */
    float depth;  /* how far that way from the anchor it must go */
    float give;   /* the share of its neighbours' pull that it follows */
    float margin; /* of the link after it, over the band's floor */
    Vec3 side;    /* across the band and along the mesh, fading to zero away from that */
    Vec3 earlier; /* its place on the band's earlier self */
} Bead;

/* Floats for each point of a route, in which relax.h lays its beads out. */
#define BAND_ROW_ROOM 40

/* Turned boxes round the children of one node of the mesh's tree, as rows of x, y and z. */
typedef struct {
    float centres[24], axes[3][24];
    float lows[24], highs[24]; /* along the axes */
} Tiles;

/* A spell's first look, its others, and the last look of all. */
typedef enum { LOOK_FIRST, LOOK_AGAIN, LOOK_LAST } BandLook;
