#!/usr/bin/env bash
# Usage: pack.sh BUILD FOLDER. Gathers what run.sh needs on a machine that has only a driver.
set -euo pipefail
build=$1 folder=$2
most_mebibytes=50

tree=$(mktemp -d)
trap 'rm -r "$tree"' EXIT
mkdir "$tree"/{bin,lib,libc}
cp "$build/server/ropewalkd" "$build/client/ropewalk" "$tree/bin"
find "$build/tests/bench" -maxdepth 1 -type f -name 'bench_*' ! -name bench_formats \
    ! -name bench_server -exec cp -t "$tree/bin" {} +

programs=("$tree"/bin/*)
# The client loads these only when it needs them, where ldd cannot see.
grep -aoE 'lib(curl[a-z-]*|gnutls)\.so\.[0-9]+' "$tree/bin/ropewalk" | sort -u |
    while read -r library; do patchelf --add-needed "$library" "$tree/bin/ropewalk"; done
ldd "${programs[@]}" | awk '$2 == "=>" { print $3 }' | sort -u | xargs cp -L -t "$tree/lib"
loader=$(patchelf --print-interpreter "${programs[0]}")
cp -L "$loader" "$tree/libc/ld.so"
# A driver may ask for any part of the C library, and the parts must be of one version.
for part in libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1 libresolv.so.2; do
    cp -L "$(dirname "$(realpath "$loader")")/$part" "$tree/libc"
    rm -f "$tree/lib/$part"
done
echo "$loader $(getconf GNU_LIBC_VERSION)" >"$tree/libc/origin"

# The daemon starts workers through /proc/self/exe, so it cannot be run as a loader's argument.
# Instead `libc` is looked up in the working folder, where run.sh puts the one that it has chosen.
strip "${programs[@]}"
for program in "${programs[@]}"; do
    patchelf --set-interpreter libc/ld.so "$program"
    # shellcheck disable=SC2016
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib:libc' "$program"
done

mkdir -p "$folder"
cp "$(dirname "$0")/run.sh" "$folder/run"
tar -C "$tree" -czf "$folder/programs.tar.gz" bin lib libc
mebibytes=$(du -sm --apparent-size "$folder" | cut -f1)
if ((mebibytes >= most_mebibytes)); then
    echo "$folder takes $mebibytes MiB, and must stay under $most_mebibytes" >&2
    exit 1
fi
echo "Copy $folder ($mebibytes MiB) to the machine with the GPU, and start its \`run\` there."
