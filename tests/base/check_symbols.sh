#!/usr/bin/env bash
# libm's transcendental functions round differently from one system to the next, so the core may not
# call them: every farm node must give the same bytes.
set -euo pipefail
forbidden='a?(sin|cos|tan)h?|sincos|atan2|exp(2|10|m1)?|log(2|10|1p)?|pow|cbrt|hypot|erfc?|fma|rand(om)?'
symbols=$(nm --undefined-only --print-file-name "$@")
grep -q ' U memcpy$\| U __asan_' <<<"$symbols"
if grep -E " U ($forbidden)[fl]?\$" <<<"$symbols"; then
    echo "Use kernels/lib/maths.h and random.h instead of the calls above" >&2
    exit 1
fi
