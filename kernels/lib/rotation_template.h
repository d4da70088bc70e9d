/* Unit quaternions, stored x, y, z, w. ROTATION(_rotate) is quat_rotate or quatd_rotate. */

typedef struct {
    Real x, y, z, w;
} Rotation;

FUNC Rotation ROTATION()(Real x, Real y, Real z, Real w)
{
    Rotation result = {x, y, z, w};
    return result;
}

FUNC Rotation ROTATION(_identity)(void)
{
    return ROTATION()(0, 0, 0, 1);
}

FUNC Rotation ROTATION(_load)(GLOBAL const float *quadruples, size_t index)
{
    GLOBAL const float *at = quadruples + 4 * index;
    return ROTATION()((Real)at[0], (Real)at[1], (Real)at[2], (Real)at[3]);
}

FUNC void ROTATION(_store)(GLOBAL float *quadruples, size_t index, Rotation q)
{
    GLOBAL float *at = quadruples + 4 * index;
    at[0] = (float)q.x;
    at[1] = (float)q.y;
    at[2] = (float)q.z;
    at[3] = (float)q.w;
}

FUNC Real ROTATION(_dot)(Rotation a, Rotation b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

FUNC Rotation ROTATION(_scale)(Rotation q, Real factor)
{
    return ROTATION()(q.x * factor, q.y * factor, q.z * factor, q.w * factor);
}

FUNC Rotation ROTATION(_unit)(Rotation q)
{
    Real square = ROTATION(_dot)(q, q);
    return square > REAL(1e-36) ? ROTATION(_scale)(q, 1 / SCALAR(sqrt)(square))
                                : ROTATION(_identity)();
}

FUNC Rotation ROTATION(_inverse)(Rotation q)
{
    return ROTATION()(-q.x, -q.y, -q.z, q.w);
}

/* `b` first, then `a`. */
FUNC Rotation ROTATION(_multiply)(Rotation a, Rotation b)
{
    return ROTATION()(a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                      a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
                      a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
                      a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z);
}

FUNC Vector ROTATION(_rotate)(Rotation q, Vector a)
{
    Vector axis = VECTOR()(q.x, q.y, q.z);
    Vector twice = VECTOR(_scale)(VECTOR(_cross)(axis, a), 2);
    return VECTOR(_add)(VECTOR(_add_scaled)(a, twice, q.w), VECTOR(_cross)(axis, twice));
}

/* Radians about a unit axis. */
FUNC Rotation ROTATION(_about)(Vector axis, Real angle)
{
    SCALAR(SinCos) turn = SCALAR(sincos)(REAL(0.5) * angle);
    return ROTATION()(axis.x * turn.sine, axis.y * turn.sine, axis.z * turn.sine, turn.cosine);
}

/* The smallest turn from one unit vector to another. Opposite ones get some half turn. */
FUNC Rotation ROTATION(_between)(Vector from, Vector to)
{
    /* |from + to|² / 2 is 1 + cos, without the cancellation near a reversal. */
    Vector sum = VECTOR(_add)(from, to);
    Real w = REAL(0.5) * VECTOR(_dot)(sum, sum);
    bool reversed = w < (REAL_IS_WIDE ? REAL(1e-18) : REAL(1e-8));
    Vector axis = reversed ? VECTOR(_perpendicular)(from) : VECTOR(_cross)(from, sum);
    return ROTATION(_unit)(ROTATION()(axis.x, axis.y, axis.z, reversed ? 0 : w));
}

/* The rotation that takes the x, y and z axes to a right-handed orthonormal frame. */
FUNC Rotation ROTATION(_from_axes)(Vector x, Vector y, Vector z)
{
    /* Each branch is the quaternion times four of its own largest component. */
    Rotation q;
    if (x.x + y.y + z.z > 0)
        q = ROTATION()(y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z);
    else if (x.x >= y.y && x.x >= z.z)
        q = ROTATION()(1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y);
    else if (y.y >= z.z)
        q = ROTATION()(x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z);
    else
        q = ROTATION()(z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x);
    return ROTATION(_unit)(q);
}

/* At a steady rate along the shortest arc. */
FUNC Rotation ROTATION(_slerp)(Rotation a, Rotation b, Real t)
{
    Rotation step = ROTATION(_multiply)(ROTATION(_inverse)(a), b);
    step = ROTATION(_scale)(step, step.w < 0 ? -1 : 1);
    Vector axis = VECTOR()(step.x, step.y, step.z);
    Real angle = 2 * SCALAR(atan2)(VECTOR(_length)(axis), step.w);
    axis = VECTOR(_unit_or)(axis, VECTOR()(1, 0, 0));
    return ROTATION(_multiply)(a, ROTATION(_about)(axis, angle * t));
}
