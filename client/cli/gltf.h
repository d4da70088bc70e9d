#pragma once

#include "client/cli/status.h"

/* Packs a .gltf and its buffers into one GLB, since the service opens no file that a file names.
 * Images are left out. Buffers must be embedded, or in the .gltf's folder or below it. */
Status gltf_pack(const char *path, GBytes **glb);
