#include "stages/petticoat/packer.h"

#include "petticoat_pack_kernels.h"

static float usual_clearance(const Surface *surface)
{
    return surface->width / 300;
}

void pack_settings_complete(PackSettings *settings, const Surface *surface)
{
    if (isnan(settings->clearance))
        settings->clearance = usual_clearance(surface);
    if (isnan(settings->max_radius))
        settings->max_radius = surface->width / 2;
    /* Smoothing spreads as the root of its passes, so this reaches equally far on any mesh. */
    if (settings->smoothing == PARAM_UNSET)
        settings->smoothing = min_i((surface->triangle_count + 19000) / 20000, 32);
}

static void set_rules(Packer *packer, const PackSettings *settings)
{
    const Surface *surface = &packer->outfit->surface;
    float scale = surface->scale;
    packer->space = (PackSpace){surface->triangles[0], scale};
    /* These bounds keep a ball's sums within single precision. */
    packer->rules = (PackRules){
        .tops = packer->tree.tops,
        .packet_count = (packer->slopes->member_count + 7) / 8,
        .run = PACKETS_PER_RUN,
        .clearance = clamp_f((float)settings->clearance * scale, 1e-6f, 1e4f),
        .max_radius = clamp_f((float)settings->max_radius * scale, 1e-12f, 1e4f),
        .accuracy = min_f((float)settings->accuracy * scale, 1e4f),
        .slight = usual_clearance(surface) * scale,
        .clamp = settings->clamp,
    };
}

/* Lists each point's corners in the order of its wings, which is that of the triangles. */
static bool upload_faces(Packer *packer, Arena *arena, Error *error)
{
    const Surface *surface = &packer->outfit->surface;
    size_t count = 3 * (size_t)surface->triangle_count;
    int32_t *corners = ARENA_ARRAY(arena, int32_t, count);
    ArenaMark mark = arena_mark(arena);
    int32_t *listed = ARENA_ARRAY(arena, int32_t, surface->point_count);
    if (!arena_ok(arena, error))
        return false;
    for (int i = 0; i < (int)count; i++) {
        int point = surface->triangles[i];
        corners[surface->wings.offsets[point] / 2 + listed[point]++] =
            FACE_ROWS_NUMBERS * (i / 24) + FIRST_ANGLE + 8 * (i % 3) + i / 3 % 8;
    }
    arena_release(arena, mark);
    Device *device = packer->outfit->device;
    packer->triangles = device_input(device, surface->triangles, count * sizeof(int32_t));
    packer->corners = device_input(device, corners, count * sizeof(int32_t));
    return true;
}

static void make_scratch(Packer *packer)
{
    const Outfit *outfit = packer->outfit;
    /* The faces are done with before the tree's leaves are fitted, so they share their memory. */
    _Static_assert(sizeof(FaceRows) <= sizeof(BoxGroup), "each is for eight triangles");
    packer->faces = packer->tree.groups;
    size_t bytes = 3 * outfit_row_bytes(outfit) + sizeof(float[8]);
    packer->normals = device_scratch(outfit->device, bytes);
    packer->inward = device_scratch(outfit->device, bytes);
    packer->radius = outfit_rows(outfit, 1);
}

bool packer_open(const StageContext *context, Outfit *outfit, const Slopes *slopes,
                 const PackSettings *settings, Packer *packer, Error *error)
{
    const Surface *surface = &outfit->surface;
    *packer = (Packer){outfit, slopes, settings->smoothing};
    if (!box_tree_build(context, surface, &packer->tree, error) ||
        !upload_faces(packer, context->scratch, error))
        return false;
    set_rules(packer, settings);
    packer->weld =
        device_input(outfit->device, surface->weld, (size_t)surface->point_count * sizeof(int32_t));
    make_scratch(packer);
    return true;
}

Packer packer_twin(const Packer *packer, Outfit *outfit, const Slopes *slopes, Arena *arena)
{
    Packer twin = *packer;
    twin.outfit = outfit;
    twin.slopes = slopes;
    twin.tree = box_tree_twin(&packer->tree, outfit->device, arena);
    make_scratch(&twin);
    return twin;
}

static void find_directions(const Packer *packer, Buffer *garment)
{
    const Outfit *outfit = packer->outfit;
    DeviceLists wings = outfit->wings, neighbours = outfit->neighbours;
    int count = outfit->surface.point_count, passes = packer->smoothing;
    float scale = packer->space.scale;
    int triangles = outfit->surface.triangle_count;
    /* The passes take turns with these, and end in the first. */
    Buffer *sides[] = {packer->normals, packer->inward};
    launch_pack_faces(outfit->device, (triangles + 7) / 8, triangles, scale, packer->triangles,
                      garment, packer->faces);
    launch_pack_normals(outfit->device, count, wings.offsets, packer->corners, packer->faces,
                        sides[passes % 2]);
    for (int left = passes; left > 0; left--)
        launch_pack_smooth(outfit->device, count, neighbours.offsets, neighbours.indices,
                           sides[left % 2], sides[(left - 1) % 2]);
    launch_pack_directions(outfit->device, count, scale, garment, wings.offsets, wings.indices,
                           packer->corners, packer->faces, packer->normals, packer->inward);
}

static void find_foci(const Packer *packer)
{
    const Outfit *outfit = packer->outfit;
    int triangles = outfit->surface.triangle_count;
    launch_pack_focus(outfit->device, (triangles + 7) / 8, triangles, packer->triangles,
                      packer->inward, packer->faces);
    launch_pack_least_focus(outfit->device, outfit->surface.point_count, outfit->wings.offsets,
                            packer->corners, packer->faces, packer->radius);
}

void packer_pack(const Packer *packer, double frame, int place, Buffer *radius, Buffer *inward)
{
    Outfit *outfit = packer->outfit;
    Device *device = outfit->device;
    Buffer *garment = feed_frame(&outfit->garment, frame), *body = feed_frame(&outfit->body, frame);
    find_directions(packer, garment);
    if (packer->rules.clamp)
        find_foci(packer);
    box_tree_refit(&packer->tree, device, packer->space, garment, body);
    int runs = (packer->rules.packet_count - 1) / packer->rules.run + 1;
    launch_pack_balls(device, runs, packer->space, packer->rules, garment, packer->tree.groups,
                      packer->slopes->members, packer->inward, packer->radius);
    if (packer->rules.clamp) {
        slopes_measure(packer->slopes, garment, NULL);
        slopes_limit(packer->slopes, packer->radius);
    }
    launch_pack_share_balls(device, outfit->surface.point_count,
                            (int64_t)place * outfit->surface.point_count,
                            vec3_negate(outfit->surface.up), packer->weld, packer->radius,
                            packer->inward, radius, inward);
}
