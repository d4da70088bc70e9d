/* Three-vectors. VECTOR(_add) is vec3_add or vec3d_add, and VECTOR() makes one. They are packed,
 * so an array of Vec3 has the layout of a geometry's points. */

typedef struct {
    Real x, y, z;
} Vector;

FUNC Vector VECTOR()(Real x, Real y, Real z)
{
    Vector result = {x, y, z};
    return result;
}

/* From and to the float triples that geometries store. */
FUNC Vector VECTOR(_load)(GLOBAL const float *triples, size_t index)
{
    GLOBAL const float *at = triples + 3 * index;
    return VECTOR()((Real)at[0], (Real)at[1], (Real)at[2]);
}

FUNC void VECTOR(_store)(GLOBAL float *triples, size_t index, Vector a)
{
    GLOBAL float *at = triples + 3 * index;
    at[0] = (float)a.x;
    at[1] = (float)a.y;
    at[2] = (float)a.z;
}

FUNC Vector VECTOR(_add)(Vector a, Vector b)
{
    return VECTOR()(a.x + b.x, a.y + b.y, a.z + b.z);
}

FUNC Vector VECTOR(_sub)(Vector a, Vector b)
{
    return VECTOR()(a.x - b.x, a.y - b.y, a.z - b.z);
}

FUNC Vector VECTOR(_scale)(Vector a, Real factor)
{
    return VECTOR()(a.x * factor, a.y * factor, a.z * factor);
}

FUNC Vector VECTOR(_negate)(Vector a)
{
    return VECTOR()(-a.x, -a.y, -a.z);
}

/* a + b * factor */
FUNC Vector VECTOR(_add_scaled)(Vector a, Vector b, Real factor)
{
    return VECTOR(_add)(a, VECTOR(_scale)(b, factor));
}

FUNC Vector VECTOR(_lerp)(Vector a, Vector b, Real t)
{
    return VECTOR(_add_scaled)(a, VECTOR(_sub)(b, a), t);
}

FUNC Vector VECTOR(_min)(Vector a, Vector b)
{
    return VECTOR()(SCALAR(min)(a.x, b.x), SCALAR(min)(a.y, b.y), SCALAR(min)(a.z, b.z));
}

FUNC Vector VECTOR(_max)(Vector a, Vector b)
{
    return VECTOR()(SCALAR(max)(a.x, b.x), SCALAR(max)(a.y, b.y), SCALAR(max)(a.z, b.z));
}

FUNC Real VECTOR(_component)(Vector a, int axis)
{
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}

FUNC Real VECTOR(_dot)(Vector a, Vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

FUNC Vector VECTOR(_cross)(Vector a, Vector b)
{
    return VECTOR()(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

FUNC Real VECTOR(_length_squared)(Vector a)
{
    return VECTOR(_dot)(a, a);
}

FUNC Real VECTOR(_length)(Vector a)
{
    return SCALAR(sqrt)(VECTOR(_dot)(a, a));
}

FUNC Real VECTOR(_distance)(Vector a, Vector b)
{
    return VECTOR(_length)(VECTOR(_sub)(a, b));
}

/* `a` at unit length, or `fallback` if it is too short to have a direction. */
FUNC Vector VECTOR(_unit_or)(Vector a, Vector fallback)
{
    Real square = VECTOR(_dot)(a, a);
    return square > REAL(1e-36) ? VECTOR(_scale)(a, 1 / SCALAR(sqrt)(square)) : fallback;
}

/* The part of `a` at right angles to a unit vector. */
FUNC Vector VECTOR(_reject)(Vector a, Vector unit)
{
    return VECTOR(_add_scaled)(a, unit, -VECTOR(_dot)(a, unit));
}

/* Some unit vector at right angles to a unit vector. It jumps as that turns. */
FUNC Vector VECTOR(_perpendicular)(Vector unit)
{
    Vector side = SCALAR(abs)(unit.x) > SCALAR(abs)(unit.z) ? VECTOR()(-unit.y, unit.x, 0)
                                                            : VECTOR()(0, -unit.z, unit.y);
    return VECTOR(_unit_or)(side, VECTOR()(1, 0, 0));
}

/* The turn about a unit axis that takes `from` to `to`, both at right angles to it. */
FUNC Real VECTOR(_angle_about)(Vector from, Vector to, Vector axis)
{
    return SCALAR(atan2)(VECTOR(_dot)(VECTOR(_cross)(from, to), axis), VECTOR(_dot)(from, to));
}
