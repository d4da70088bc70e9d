/* Included once for each precision, by maths.h and maths_double.h. */

#include "lib/scalar_template.h"

#include "lib/vector_template.h"

#include "lib/rotation_template.h"

#undef Real
#undef REAL
#undef SCALAR
#undef Vector
#undef VECTOR
#undef Rotation
#undef ROTATION
#undef REAL_IS_WIDE
