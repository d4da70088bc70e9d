#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh SECONDS TARGET...
# Runs libFuzzer on each target of targets.c in turn, under ASan and UBSan. It needs clang and
# libclang-rt-dev. The corpus, and any input that fails, are left in build-fuzz/.
set -euo pipefail
cd "$(dirname "$0")/../.."

sanitizers=-fsanitize=address,undefined,float-cast-overflow
[[ -f build-fuzz/build.ninja ]] ||
    CC=clang meson setup build-fuzz -Dtests=disabled -Dbuildtype=plain -Db_lundef=false \
        -Dc_link_args=$sanitizers -Dc_args="-O1 -g1 $sanitizers -fno-sanitize-recover=all \
        -fsanitize=fuzzer-no-link -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"
ninja -C build-fuzz tests/fuzz/fuzz

export LSAN_OPTIONS=suppressions=tests/fuzz/leaks.txt
for target in "${@:2}"; do
    mkdir -p "build-fuzz/corpus/$target"
    ROPEWALK_FUZZ_TARGET=$target build-fuzz/tests/fuzz/fuzz -max_total_time="$1" -timeout=25 \
        -max_len=4096 -print_final_stats=1 -artifact_prefix="build-fuzz/$target-" \
        "build-fuzz/corpus/$target"
done
