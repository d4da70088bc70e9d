/* Immutable bytes: an asset, a result or a conversion. Small blobs live in memory and in the
 * database. Others are files under a name that is never used twice, so a file is never replaced,
 * and counts for nothing until a committed row names it. */
#pragma once

#include "common/plumbing.h"
#include "common/problem.h"

#define BLOB_INLINE_LIMIT 65536

/* A file has a checksum for each block, so that a range is checked without reading the rest. It is
 * part of the stored format. */
#define BLOB_BLOCK_BYTES ((size_t)256 << 10)

typedef struct {
    char id[DIGEST_SIZE]; /* what it stands for: an asset's or a job's id, or a role */
    char name[ID_SIZE];
    uint64_t size;
    uint8_t *body;   /* owned, and followed by a 0; NULL for a file */
    GArray *sums;    /* of a file's blocks: XXH3, little-endian */
    int64_t stamp;   /* the file's, when they were taken */
    bool is_damaged; /* its row is missing, or does not match its seal */
} Blob;

typedef struct {
    const char *path;
    uint64_t min_free;  /* bytes to leave for the database, so that deleting still works */
    const char *reuse;  /* the root of the files that make way for blobs, or NULL */
    bool is_disposable; /* so nothing is synced */
} BlobFolder;

/* How far short of the reserve kept work stops, and how much more than is needed it gives up. */
#define REUSE_MARGIN_BYTES (64 << 20)

void blob_set_body(Blob *blob, const void *body, size_t size);
void blob_set_sums(Blob *blob, Bytes sums);
void blob_add_sum(Blob *blob, uint64_t sum);
Bytes blob_sums(const Blob *blob);
Blob blob_copy(const Blob *blob);
void blob_clear(Blob *blob);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Blob, blob_clear)

/* A GArray of Blob that owns their bodies. */
GArray *blobs_new(void);
Blob *blobs_add(GArray *blobs, const char *id);
Blob *blobs_find(GArray *blobs, const char *id);

bool is_blob_name(const char *name);

/* When the file last changed in any way, in nanoseconds. */
int64_t file_stamp(int file);

/* A descriptor for reading the file, or -1. */
int blob_open(const BlobFolder *folder, const char *name);
void blob_remove(const BlobFolder *folder, const char *name);

/* Refuses with 507 if writing `size` more bytes would eat into the reserve, even with all kept
 * work removed. */
bool blob_folder_has_room(const BlobFolder *folder, uint64_t size, Problem *problem);

/* Failure is sticky, and reported at the end. */
typedef struct {
    const BlobFolder *folder;
    Blob blob;
    int file;
    struct XXH3_state_s *block; /* the checksum under way */
    uint64_t room_until;
    Problem problem;
} BlobWriter;

void blob_writer_start(BlobWriter *writer, const BlobFolder *folder, const char *name);
bool blob_write(BlobWriter *writer, const void *data, size_t size);

/* Instead of writing: takes on a file that is already under the blob's name, and is these parts. */
void blob_writer_adopt(BlobWriter *writer, const Bytes *parts, int count);

/* Hands over the blob, keeping its `id`. If `durable`, a file is on the disk when this returns. */
bool blob_writer_finish(BlobWriter *writer, bool durable, Blob *blob, Problem *problem);

/* Removes whatever is unfinished. Harmless after finishing. */
void blob_writer_abandon(BlobWriter *writer);
