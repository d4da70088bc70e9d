#!/usr/bin/env bash
# Runs every `races` suite under Oclgrind, which finds data races and stray accesses in kernels.
# Oclgrind exits 0 whatever it finds, and a filter that matches nothing passes, so this reads its
# output and requires that every kernel ran.
set -euo pipefail
build=$1
output=$(mktemp -d)
trap 'rm -r "$output"' EXIT

# Inside Oclgrind, so that the names are printed ahead of its own library.
NAMER=$(realpath "$build/tests/compute/libname_kernels.so")
export NAMER
# shellcheck disable=SC2016
export RUN='LD_PRELOAD="$NAMER:$LD_PRELOAD" exec "$0" -j1 --filter "races/*"'
# shellcheck disable=SC2016
find "$build/tests" -maxdepth 1 -type f -name 'test_*' -print0 |
    OCLGRIND_NUM_THREADS=1 xargs -0 -n 1 -P "$(nproc)" sh -c '
        oclgrind --build-options -DUNDER_OCLGRIND --data-races --uniform-writes sh -c "$RUN" "$1" \
            >"$0/${1##*/}.out" 2>"$0/${1##*/}.err" || echo "$1 failed" >>"$0/${1##*/}.err"' "$output"

if grep -hv '^\[====\] Synthesis\|^$' "$output"/*.err | head -n 60 | grep .; then
    echo "Oclgrind found the faults above" >&2
    exit 1
fi

grep -rhoP '^(TEAM_)?KERNEL \K\w+' "$(dirname "$0")/../kernels" --include '*.cl' | sort >"$output/written"
grep -hoP "^launching run_\K\w+" "$output"/*.out | sort -u >"$output/ran"
if comm -23 "$output/written" "$output/ran" | grep .; then
    echo "No test in a \`races\` suite launches the kernels above" >&2
    exit 1
fi
echo "$(wc -l <"$output/ran") kernels ran clean"
