/* Single-precision scalars, vectors and rotations: sin_f(), Vec3, Quat. See maths_double.h too. */
#pragma once

#include "lib/portable.h"

#define PI_F 3.14159265358979323846f

#define Real float
#define REAL(literal) literal##f
#define SCALAR(name) name##_f
#define Vector Vec3
#define VECTOR(name) vec3##name
#define Rotation Quat
#define ROTATION(name) quat##name
#define REAL_IS_WIDE 0

#include "lib/maths_template.h"
