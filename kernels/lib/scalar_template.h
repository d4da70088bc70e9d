/* Elementary functions from +, -, *, / and sqrt alone, so that every machine gives the same bits.
 * They are series after a range reduction, good to a few units in the last place, and finite for
 * every finite argument. SCALAR(sin) is sin_f or sin_d. */

/* With a NaN, min and max give their second argument, and clamp gives `low`. */
FUNC Real SCALAR(min)(Real a, Real b)
{
    return a < b ? a : b;
}

FUNC Real SCALAR(max)(Real a, Real b)
{
    return a > b ? a : b;
}

FUNC Real SCALAR(clamp)(Real value, Real low, Real high)
{
    return SCALAR(min)(SCALAR(max)(value, low), high);
}

FUNC Real SCALAR(lerp)(Real a, Real b, Real t)
{
    return a + (b - a) * t;
}

/* 0 up to t = 0 and 1 from t = 1, with no slope at either. */
FUNC Real SCALAR(smoothstep)(Real t)
{
    t = SCALAR(clamp)(t, 0, 1);
    return t * t * (3 - 2 * t);
}

FUNC Real SCALAR(radians)(Real angle_in_degrees)
{
    return angle_in_degrees * REAL(0.017453292519943295);
}

FUNC Real SCALAR(degrees)(Real angle_in_radians)
{
    return angle_in_radians * REAL(57.29577951308232);
}

typedef struct {
    Real sine, cosine;
} SCALAR(SinCos);

/* For `quarters` right angles, a whole number, plus |rest| <= pi/4. */
FUNC SCALAR(SinCos) SCALAR(sincos_reduced)(Real quarters, Real rest)
{
    Real square = rest * rest, odd = 0, even = 0;
#if REAL_IS_WIDE
    odd = 1.0 / 39916800 - square * (1.0 / 6227020800 - square * (1.0 / 1307674368000));
    even = 1.0 / 479001600 - square * (1.0 / 87178291200 - square * (1.0 / 20922789888000));
#endif
    odd = REAL(1.0) / 5040 - square * (REAL(1.0) / 362880 - square * odd);
    odd = REAL(1.0) / 6 - square * (REAL(1.0) / 120 - square * odd);
    even = REAL(1.0) / 40320 - square * (REAL(1.0) / 3628800 - square * even);
    even = REAL(1.0) / 24 - square * (REAL(1.0) / 720 - square * even);
    Real sine = rest - rest * square * odd;
    Real cosine = 1 - square * (REAL(0.5) - square * even);
    Real quadrant = quarters - 4 * SCALAR(floor)(quarters * REAL(0.25));
    bool swapped = quadrant == 1 || quadrant == 3;
    SCALAR(SinCos) result = {swapped ? cosine : sine, swapped ? sine : cosine};
    result.sine = quadrant >= 2 ? -result.sine : result.sine;
    result.cosine = quadrant == 1 || quadrant == 2 ? -result.cosine : result.cosine;
    return result;
}

/* Radians. Accurate to about 10,000 in single precision and 1,000,000 in double. */
FUNC SCALAR(SinCos) SCALAR(sincos)(Real angle)
{
    Real quarters = SCALAR(floor)(angle * REAL(0.6366197723675814) + REAL(0.5));
    /* pi/2 in parts short enough that their products with `quarters` are exact. */
#if REAL_IS_WIDE
    Real rest = angle - quarters * 1.5707963267341256 - quarters * 6.077100506506192e-11;
#else
    Real rest = angle - quarters * 1.5703125f - quarters * 4.837512969970703125e-4f -
                quarters * 7.549789954891882e-8f;
#endif
    return SCALAR(sincos_reduced)(quarters, SCALAR(clamp)(rest, REAL(-0.8), REAL(0.8)));
}

/* Whole turns are removed exactly, so this suits phases of any size. */
FUNC SCALAR(SinCos) SCALAR(sincos_turns)(Real turns)
{
    Real part = turns - SCALAR(floor)(turns);
    Real quarters = SCALAR(floor)(4 * part + REAL(0.5));
    return SCALAR(sincos_reduced)(quarters, (4 * part - quarters) * REAL(1.5707963267948966));
}

FUNC Real SCALAR(sin)(Real angle)
{
    return SCALAR(sincos)(angle).sine;
}

FUNC Real SCALAR(cos)(Real angle)
{
    return SCALAR(sincos)(angle).cosine;
}

/* exp(x) - 1 for |x| <= 0.35. */
FUNC Real SCALAR(expm1_reduced)(Real x)
{
    Real sum = 0;
#if REAL_IS_WIDE
    sum = 1.0 / 39916800 + x * (1.0 / 479001600 + x * (1.0 / 6227020800));
    sum = 1.0 / 40320 + x * (1.0 / 362880 + x * (1.0 / 3628800 + x * sum));
#endif
    sum = REAL(1.0) / 120 + x * (REAL(1.0) / 720 + x * (REAL(1.0) / 5040 + x * sum));
    sum = REAL(0.5) + x * (REAL(1.0) / 6 + x * (REAL(1.0) / 24 + x * sum));
    return x + x * x * sum;
}

/* Zero below -80 (-700 in double), which keeps denormals out, and constant above +80 (+700). */
FUNC Real SCALAR(exp)(Real x)
{
    Real limit = REAL_IS_WIDE ? 700 : 80;
    Real bounded = SCALAR(clamp)(x, -limit, limit);
    Real doublings = SCALAR(floor)(bounded * REAL(1.4426950408889634) + REAL(0.5));
#if REAL_IS_WIDE
    Real rest = bounded - doublings * 0.6931471803691238 - doublings * 1.9082149292705877e-10;
    Real scale = bits_to_d((uint64_t)((int)doublings + 1023) << 52);
#else
    Real rest = bounded - doublings * 0.693359375f + doublings * 2.1219444005469058e-4f;
    Real scale = bits_to_f((uint32_t)((int)doublings + 127) << 23);
#endif
    return x > -limit ? (1 + SCALAR(expm1_reduced)(rest)) * scale : 0;
}

FUNC Real SCALAR(expm1)(Real x)
{
    return SCALAR(abs)(x) <= REAL(0.34) ? SCALAR(expm1_reduced)(x) : SCALAR(exp)(x) - 1;
}

/* x + x s/3 + x s²/5 + ... for |x| <= 0.2: atanh(x) if s is x², and atan(x) if s is -x². */
FUNC Real SCALAR(odd_series)(Real x, Real s)
{
    Real sum = 0;
#if REAL_IS_WIDE
    sum = 1.0 / 17 + s * (1.0 / 19 + s * (1.0 / 21));
    sum = 1.0 / 11 + s * (1.0 / 13 + s * (1.0 / 15 + s * sum));
#endif
    sum = REAL(1.0) / 7 + s * (REAL(1.0) / 9 + s * sum);
    sum = REAL(1.0) / 3 + s * (REAL(1.0) / 5 + s * sum);
    return x + x * s * sum;
}

/* Arguments below 1e-37 (1e-307 in double) count as that. */
FUNC Real SCALAR(log)(Real x)
{
#if REAL_IS_WIDE
    uint64_t bits = bits_from_d(max_d(x, 1e-307));
    Real doublings = (Real)((int)(bits >> 52) - 1023);
    Real mantissa = bits_to_d((bits & 0xfffffffffffffUL) | 0x3ff0000000000000UL);
#else
    uint32_t bits = bits_from_f(max_f(x, 1e-37f));
    Real doublings = (Real)((int)(bits >> 23) - 127);
    Real mantissa = bits_to_f((bits & 0x7fffffU) | 0x3f800000U);
#endif
    bool high = mantissa > REAL(1.4142135623730951);
    mantissa = high ? mantissa * REAL(0.5) : mantissa;
    doublings = high ? doublings + 1 : doublings;
    Real ratio = (mantissa - 1) / (mantissa + 1);
    return doublings * REAL(0.6931471805599453) + 2 * SCALAR(odd_series)(ratio, ratio * ratio);
}

/* For a positive base. */
FUNC Real SCALAR(pow)(Real base, Real exponent)
{
    return SCALAR(exp)(exponent * SCALAR(log)(base));
}

FUNC Real SCALAR(sinh)(Real x)
{
    Real grown = SCALAR(expm1)(SCALAR(abs)(x));
    Real size = REAL(0.5) * (grown + grown / (grown + 1));
    return x < 0 ? -size : size;
}

FUNC Real SCALAR(cosh)(Real x)
{
    Real grown = SCALAR(exp)(SCALAR(abs)(x));
    return REAL(0.5) * (grown + 1 / grown);
}

FUNC Real SCALAR(asinh)(Real x)
{
    Real size = SCALAR(min)(SCALAR(abs)(x), REAL(1e18));
    Real root = SCALAR(sqrt)(size * size + 1);
    Real half_tanh = size / (1 + root);
    size = half_tanh < REAL(0.17) ? 2 * SCALAR(odd_series)(half_tanh, half_tanh * half_tanh)
                                  : SCALAR(log)(size + root);
    return x < 0 ? -size : size;
}

/* In [-pi, pi], and 0 at the origin. */
FUNC Real SCALAR(atan2)(Real y, Real x)
{
    Real across = SCALAR(abs)(x), up = SCALAR(abs)(y);
    Real larger = SCALAR(max)(across, up);
    Real slope = larger > 0 ? SCALAR(min)(across, up) / larger : 0;
    /* Subtract the nearest of 0, pi/8 and pi/4. */
    Real eighths = slope > REAL(0.668) ? 2 : slope > REAL(0.199) ? 1 : 0;
    Real tangent = eighths == 2 ? 1 : eighths * REAL(0.41421356237309503);
    Real rest = (slope - tangent) / (1 + slope * tangent);
    Real angle = eighths * REAL(0.39269908169872414) + SCALAR(odd_series)(rest, -rest * rest);
    angle = up > across ? REAL(1.5707963267948966) - angle : angle;
    angle = x < 0 ? REAL(3.141592653589793) - angle : angle;
    return y < 0 ? -angle : angle;
}

/* Both clamp their argument to [-1, 1]. */
FUNC Real SCALAR(asin)(Real x)
{
    return SCALAR(atan2)(x, SCALAR(sqrt)(SCALAR(max)((1 - x) * (1 + x), 0)));
}

FUNC Real SCALAR(acos)(Real x)
{
    return SCALAR(atan2)(SCALAR(sqrt)(SCALAR(max)((1 - x) * (1 + x), 0)), x);
}
