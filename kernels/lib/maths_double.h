/* The same as maths.h in double precision: sin_d(), Vec3d, Quatd. A kernel that includes this needs
 * fp64, and its stage runs on the CPU if the device has none. */
#pragma once

#include "lib/maths.h"

#define PI_D 3.14159265358979323846

#define Real double
#define REAL(literal) literal
#define SCALAR(name) name##_d
#define Vector Vec3d
#define VECTOR(name) vec3d##name
#define Rotation Quatd
#define ROTATION(name) quatd##name
#define REAL_IS_WIDE 1

#include "lib/maths_template.h"

FUNC Vec3d vec3d_widen(Vec3 a)
{
    return vec3d((double)a.x, (double)a.y, (double)a.z);
}

FUNC Vec3 vec3d_narrow(Vec3d a)
{
    return vec3((float)a.x, (float)a.y, (float)a.z);
}

FUNC Quatd quatd_widen(Quat q)
{
    return quatd((double)q.x, (double)q.y, (double)q.z, (double)q.w);
}

FUNC Quat quatd_narrow(Quatd q)
{
    return quat((float)q.x, (float)q.y, (float)q.z, (float)q.w);
}
