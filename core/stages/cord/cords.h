/* What the parts of cord.wrap share. */
#pragma once

#include "cord/wrap.h"
#include "geometry/skin.h"
#include "stages/stage.h"

enum { PORT_GUIDE, PORT_COLLIDER, PORT_SKIN };

#define CORD_MIN_POINTS 8
#define CORD_USUAL_POINTS 256
#define CORD_MAX_POINTS 65536

/* The guides, smoothed if need be. */
typedef struct {
    const Geometry *geometry;
    bool smooth;
    float grain;
    int count;
    int32_t *offsets; /* of each guide's samples, and one past the last */
    int most_samples;
    float *shares; /* for the segment after each index, of its guide's cord at rest */
    Skin skin;     /* with no points unless the guides ride one */
    /* As they were last posed. `normals` and `torn` are NULL if the guides have none. */
    const float *points, *normals;
    const int32_t *torn;
    Vec3 *spare_points, *spare_normals, *turned_normals;
    float *attach;
    int32_t *spare_torn, *spare_indices;
} Guides;

bool cord_guides_start(const StageContext *context, bool smooth, Guides *guides, Error *error);
bool cord_guides_pose(const StageContext *context, Guides *guides, double frame, Error *error);

/* Segments of a guide that no tear parts. On a closed guide they may run on past its last. */
typedef struct {
    int guide, first, segments;
    bool closed;
    float before, share; /* the parts of the whole cord that come before it, and that it has */
} GuidePiece;

GuidePiece cord_whole_guide(const Guides *guides, int guide);

/* Writes a piece's samples, and the task's count of them, origin, skin and end normals. */
void cord_guide_sample(const Guides *guides, GuidePiece piece, Vec3 *samples, CordTask *task);

/* The most pieces that a cord of so many points is given. */
int cord_most_pieces(const Guides *guides, int guide, int points);

/* Writes the first `most` pieces of a posed guide, and returns how many it has in all. */
int cord_find_pieces(const Guides *guides, int guide, GuidePiece *pieces, int most);

/* Makes a piece's part of its cord proportional to `length`. */
void cord_weigh_piece(Guides *guides, GuidePiece piece, float length);

typedef struct {
    float length;
    float turns; /* of its direction, in all */
    float hand;  /* -1 for a left-handed screw, or else 1. A flat one is taken to go up */
    Vec3 first_direction;
} GuideShape;

GuideShape cord_guide_shape(const Vec3 *samples, int count, Vec3 up);

/* Every cord at one frame. Offsets in the tasks count from the start of a batch. */
typedef struct {
    double frame;
    int task_count;
    CordTask *tasks;
    CordOutcome *outcomes;
    GuidePiece *pieces; /* by task */
    int crowded_guide;  /* one with more pieces than its cord has points for, or -1 */
    Vec3 *guides, *points;
    const Vec3 *mesh; /* NULL unless the collider moves */
    Vec3 *spare_mesh;
} CordFrame;

typedef struct {
    float distance; /* 0 for none */
    Vec3 place;
} Jump;

/* Makes several frames of every cord at a time. */
typedef struct {
    const StageContext *context;
    Guides *guides;
    const CordTask *at_rest; /* what each cord's tasks start from */
    const Track *stiffness, *length, *elasticity;
    bool tighten, has_history, parts_strands, lays_ribbons;

    Collider collider;

    /* Set by cord_batch_start(). */
    int mesh_points;                                            /* 0 unless the collider moves */
    int frame_count;                                            /* in a full batch */
    int frame_tasks, frame_points, frame_vertices, frame_route; /* the room in each frame */
    int most_vertices;                                          /* of any cord */
    CordFrame *frames; /* and two more, for frames that others are compared with */
    CordBatch layout;
    int workspaces; /* tasks that are made at once; 0 for all in the batch */
    Buffer *tasks, *outcomes, *guide_points, *points, *normals, *us;
    Buffer *routes, *vertices, *cells, *beads, *bead_rows, *tiles, *runs, *trees;
    bool has_tiles;
    DeviceCollider posed;
    double *times;
    Jump *jumps; /* by task, in the frame that is being reported */
} Batch;

/* Roughly how many cords a GPU would make at once. Growth is serial along each. */
double cord_batch_width(const StageContext *context, int frames);

bool cord_batch_start(Batch *batch, Error *error);

/* Sets a frame's tasks, one for each piece of each cord. Set a batch's frames in order. */
bool cord_batch_set_frame(Batch *batch, int slot, double frame, Error *error);

/* Whole vertices and cells that a cord has in each frame, for all its pieces. */
int cord_vertex_room(const Batch *batch, int cord);

/* Uploads the first frames and poses their colliders. Returns how many tasks they have. */
int cord_batch_send(Batch *batch, int frame_count);

/* Brings down the outcomes, and for a report what else finding jumps needs. */
bool cord_batch_fetch(Batch *batch, int frame_count, Error *error);

/* Both of those, with all the steps between, for frames that follow from their inputs alone. */
bool cord_batch_run(Batch *batch, int frame_count, Error *error);

/* Copies a frame to where the next run will not overwrite it. */
const CordFrame *cord_batch_keep(Batch *batch, int slot);

/* The routes of one frame, once they are tightened roughly. */
typedef struct {
    Buffer *outcomes, *routes;
} Bands;

void cord_copy_bands(const Batch *batch, Bands to, Bands from);

/* What tightened cords carry from frame to frame. */
typedef struct {
    Bands latest, before;
    Bands early; /* this frame's, before they have slid far */
} History;

/* The two halves of making some tasks' cords. Bands are leashed to the `history`, unless it is
 * NULL. */
bool cord_find_routes(const Batch *batch, int first_task, int count, const History *history,
                      Error *error);
bool cord_lay_cords(const Batch *batch, int first_task, int count, Error *error);

/* Writes out the cords that were last made, with the `u` that their tasks now ask for. */
void cord_write_again(const Batch *batch, int count);

void cord_history_start(const Batch *batch, History *history);
bool cord_history_step(Batch *batch, History *history, int frame, Error *error);

/* Makes the batch's one frame, while the history is at `latest_frame`. */
bool cord_history_run(Batch *batch, const History *history, double latest_frame, Error *error);

/* Points each task of a frame at the same piece of cord in another, if that has it. */
void cord_match_tasks(const CordFrame *before, CordFrame *after);

void cord_sample_mesh(const Batch *batch, CordFrame *frame);

/* How far the collider, and a matched task's guide, move from one frame to another. */
float cord_mesh_motion(const Batch *batch, const CordFrame *before, const CordFrame *after);
float cord_guide_motion(const Batch *batch, const CordFrame *before, const CordFrame *after,
                        int task);

/* How much further than those a tightened cord may slide in a frame. */
float cord_slide_in_frame(const Batch *batch, int cord);

/* Reports each cord whose wrap is not the same in two frames. */
void cord_report_jumps(const Batch *batch, const CordFrame *before, CordFrame *after);

typedef struct {
    double min_length;
    bool coarsened;
} Summary;

/* `lengths` has each cord's, over all its pieces. */
void cord_summary_add(Summary *summary, const Batch *batch, const CordFrame *frame,
                      const float *lengths);
