/* Carries a sketch's knots along with whatever holds them. */
#pragma once

#include "stages/web/sketch.h"

typedef struct Ride Ride;

/* Whether any pin has more than one key. */
bool ride_moves(const Sketch *sketch);

bool ride_new(Sketch *sketch, Ride **ride, Error *error);

/* The position of each knot that is the least of its set. Valid until the next call. */
const Vec3 *ride_to(Ride *ride, double frame);
