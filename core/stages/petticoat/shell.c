#include "stages/petticoat/shell.h"

#include "petticoat_shell_kernels.h"

#include <string.h>

/* The prisms' floors: the surface's triangles, and then the falls. */
typedef struct {
    int triangle_count, point_count;
    int32_t *triangles;
    int32_t *roots;      /* for each corner of those */
    int32_t *fall_roots; /* for the points that follow the garment's */
    int32_t *fall_under; /* for each garment point, or 0 */
    uint8_t *is_lined;   /* for each garment point, by any of its triangles */
    float *rest;
} Floors;

static bool has_fall(const Surface *surface, const Chart *chart, const LayerMesh *mesh, int corner)
{
    return mesh->drops && surface->across[corner] < 0 && mesh->lines_triangle[corner / 3] &&
           chart->down[surface->triangles[corner]] == 1 &&
           chart->down[surface->triangles[next_corner(corner)]] == 1;
}

static int point_under(const Surface *surface, float length, Floors *floors, int root)
{
    if (floors->fall_under[root])
        return floors->fall_under[root];
    floors->fall_roots[floors->point_count - surface->point_count] = root;
    vec3_store(floors->rest, floors->point_count,
               vec3_add_scaled(vec3_load(surface->rest, root), surface->up, -length));
    return floors->fall_under[root] = floors->point_count++;
}

static void add_fall(const Surface *surface, float length, Floors *floors, int corner)
{
    int a = surface->triangles[corner], b = surface->triangles[next_corner(corner)];
    int under_a = point_under(surface, length, floors, a);
    int under_b = point_under(surface, length, floors, b);
    size_t first = 3 * (size_t)floors->triangle_count;
    memcpy(floors->triangles + first, (int32_t[]){b, a, under_a, b, under_a, under_b},
           sizeof(int32_t[6]));
    memcpy(floors->roots + first, (int32_t[]){b, a, a, b, a, b}, sizeof(int32_t[6]));
    floors->triangle_count += 2;
}

static bool list_floors(const Placer *placer, const Chart *chart, Arena *arena, Arena *passing,
                        Floors *floors, Error *error)
{
    const Surface *surface = &placer->outfit->surface;
    const LayerMesh *mesh = placer->sheets.mesh;
    int corners = 3 * surface->triangle_count;
    size_t edges = 0, points = (size_t)surface->point_count;
    for (int corner = 0; corner < corners; corner++)
        edges += has_fall(surface, chart, mesh, corner);
    *floors = (Floors){surface->triangle_count,
                       surface->point_count,
                       ARENA_UNFILLED(passing, int32_t, (size_t)corners + 6 * edges),
                       ARENA_UNFILLED(passing, int32_t, (size_t)corners + 6 * edges),
                       ARENA_ARRAY(arena, int32_t, 2 * edges),
                       ARENA_ARRAY(passing, int32_t, points),
                       ARENA_ARRAY(passing, uint8_t, points),
                       ARENA_ARRAY(passing, float, 3 * (points + 2 * edges))};
    if (!arena_ok(arena, error))
        return false;
    memcpy(floors->rest, surface->rest, 3 * points * sizeof(float));
    for (int corner = 0; corner < corners; corner++) {
        floors->triangles[corner] = floors->roots[corner] = surface->triangles[corner];
        floors->is_lined[surface->triangles[corner]] |= mesh->lines_triangle[corner / 3];
        if (has_fall(surface, chart, mesh, corner))
            add_fall(surface, placer->hang.rules.length, floors, corner);
    }
    return true;
}

static const int32_t *roots_of(const void *floors, int triangle)
{
    return ((const Floors *)floors)->roots + 3 * (size_t)triangle;
}

static void describe_lane(const Placer *placer, const Floors *floors, int triangle, int lane,
                          ShellLeaf *leaf)
{
    const Surface *surface = &placer->outfit->surface;
    const uint8_t *lines = placer->sheets.mesh->lines_triangle;
    bool is_falling = triangle >= surface->triangle_count, is_lined = is_falling || lines[triangle];
    for (int k = 0; k < 3; k++) {
        int beyond = is_falling ? -1 : surface->across[3 * triangle + k];
        leaf->bordering |= (!is_lined && floors->is_lined[roots_of(floors, triangle)[k]]) << lane;
        leaf->rim |= (is_lined && (beyond < 0 || !lines[beyond])) << lane;
    }
    leaf->lined |= is_lined << lane;
    leaf->falling |= is_falling << lane;
}

typedef struct {
    const Shell *shell;
    const Floors *floors;
    ShellLeaf *leaves;
    uint8_t *junctions;
} Survey;

static void describe_leaves(void *data, int begin, int end)
{
    const Shell *shell = ((const Survey *)data)->shell;
    const Floors *floors = ((const Survey *)data)->floors;
    ShellLeaf *leaves = ((const Survey *)data)->leaves;
    for (int leaf = begin; leaf < end; leaf++)
        for (int lane = 0; lane < 8; lane++) {
            bool is_used = shell->tree.leaves[leaf].lanes >> lane & 1;
            int triangle = shell->tree.leaves[leaf].triangles[is_used ? lane : 0];
            for (int k = 0; k < 3; k++)
                leaves[leaf].roots[k][lane] = roots_of(floors, triangle)[k];
            if (is_used)
                describe_lane(shell->placer, floors, triangle, lane, &leaves[leaf]);
        }
}

/* The wing that has this neighbour on one side, or -1. */
static int find_wing(const int32_t *wings, int count, int side, int neighbour)
{
    for (int wing = 0; wing < count; wing++)
        if (wings[2 * wing + side] == neighbour)
            return wing;
    return -1;
}

/* Whether a point's triangles are more than one fan, as where a flounce is sewn on. Their prisms
 * may then overlap although each is the right way out. */
static bool is_junction(const Surface *surface, int point)
{
    enum { MOST_WINGS = 64 };
    const int32_t *wings = index_list(&surface->wings, point);
    int count = index_list_length(&surface->wings, point) / 2, reached = 1;
    if (count < 2 || count > MOST_WINGS)
        return count > MOST_WINGS;
    for (int side = 0; side < 2; side++)
        for (int wing = 0; reached <= count; reached++) {
            wing = find_wing(wings, count, side, wings[2 * wing + 1 - side]);
            if (wing == 0)
                return reached != count;
            if (wing < 0)
                break;
        }
    return reached != count;
}

static void find_junctions(void *data, int begin, int end)
{
    const Survey *survey = data;
    for (int point = begin; point < end; point++)
        survey->junctions[point] = survey->floors->is_lined[point] &&
                                   is_junction(&survey->shell->placer->outfit->surface, point);
}

static ShellSide side_new(const Shell *shell, const BvhTree *tree)
{
    const Outfit *outfit = shell->placer->outfit;
    Device *device = outfit->device;
    size_t points = (size_t)outfit->surface.point_count + (size_t)shell->fall_count;
    ShellSide side = {device_scratch(device, points * sizeof(Vec3))};
    side.nodes = device_state(device, tree->nodes, (size_t)tree->node_count * sizeof(BvhNode));
    side.leaves = device_state(device, tree->leaves, (size_t)tree->leaf_count * sizeof(BvhLeaf));
    return side;
}

static int doubt_count(const Shell *shell)
{
    return shell->placer->outfit->surface.point_count +
           layer_mesh_eights(shell->placer->sheets.mesh);
}

static void make_scratch(Shell *shell, Arena *arena)
{
    Device *device = shell->placer->outfit->device;
    BvhTree caps = tree_twin(shell->tree, arena);
    shell->floors = side_new(shell, &shell->tree);
    shell->caps = side_new(shell, &caps);
    shell->rails = device_scratch(device, (size_t)shell->placer->sheets.mesh->pattern_points *
                                              sizeof(float[8]));
    shell->chosen = device_scratch(device, (size_t)shell->tree.leaf_count);
    shell->verdicts = device_scratch(device, shell_verdict_bytes(shell));
    shell->doubts = device_scratch(device, (size_t)doubt_count(shell) * sizeof(int32_t));
    shell->parts = device_scratch(device, MOST_IN_TEAM * sizeof(int32_t));
    shell->status_buffer = device_output(device, &shell->status, sizeof shell->status);
}

static bool make_buffers(Shell *shell, const Floors *floors, Arena *arena, Error *error)
{
    const Surface *surface = &shell->placer->outfit->surface;
    const LayerMesh *mesh = shell->placer->sheets.mesh;
    Device *device = shell->placer->outfit->device;
    size_t count = (size_t)shell->tree.leaf_count;
    ShellLeaf *leaves = ARENA_ARRAY(arena, ShellLeaf, count);
    uint8_t *junctions = ARENA_ARRAY(arena, uint8_t, surface->point_count);
    if (!arena_ok(arena, error))
        return false;
    Survey survey = {shell, floors, leaves, junctions};
    device_parallel_for(device, shell->tree.leaf_count, describe_leaves, &survey);
    device_parallel_for(device, surface->point_count, find_junctions, &survey);
    shell->leaves = device_input(device, leaves, count * sizeof *leaves);
    shell->is_junction = device_input(device, junctions, (size_t)surface->point_count);
    if (shell->fall_count)
        shell->fall_roots =
            device_input(device, floors->fall_roots, (size_t)shell->fall_count * sizeof(int32_t));
    shell->pattern =
        device_input(device, mesh->pattern, (size_t)layer_mesh_eights(mesh) * sizeof(PatternRows));
    return arena_ok(arena, error);
}

static bool build(const StageContext *context, const Chart *chart, float least_share,
                  Arena *passing, Shell *shell, Error *error)
{
    const Placer *placer = shell->placer;
    const Surface *surface = &placer->outfit->surface;
    Arena *arena = context->scratch;
    Floors floors;
    if (!list_floors(placer, chart, arena, passing, &floors, error) ||
        !bvh_build_on(context->device, floors.triangles, floors.triangle_count, floors.rest, arena,
                      &shell->tree, error))
        return false;
    int leaves = shell->tree.leaf_count;
    shell->rules = (ShellRules){surface->scale, search_allowance(&shell->tree, leaves),
                                search_allowance(&shell->body->tree, leaves)};
    shell->fall_rules = (FallRules){surface->up, least_depth(surface)};
    shell->fall_count = floors.point_count - surface->point_count;
    shell->least_standoff = max_f(surface->rounding / least_share, 2 * least_depth(surface));
    return leaf_links_open(placer->outfit, &shell->tree, roots_of, &floors, false, arena,
                           &shell->links, error) &&
           make_buffers(shell, &floors, arena, error);
}

bool shell_open(const StageContext *context, const Placer *placer, const Chart *chart,
                DeviceCollider *body, float least_share, Shell *shell, Error *error)
{
    Arena passing = {.budget = context->scratch->budget};
    *shell = (Shell){placer, body};
    bool ok = build(context, chart, least_share, &passing, shell, error);
    arena_free(&passing);
    if (ok)
        make_scratch(shell, context->scratch);
    return ok && arena_ok(context->scratch, error);
}

void shell_twin(const Shell *shell, const Placer *placer, DeviceCollider *body, Arena *arena,
                Shell *twin)
{
    *twin = *shell;
    twin->placer = placer;
    twin->body = body;
    twin->tree = tree_twin(shell->tree, arena);
    make_scratch(twin, arena);
}

static void queue_test(const Shell *shell, Buffer *earlier_depths, Buffer *depths, int test)
{
    const Placer *placer = shell->placer;
    Device *device = placer->outfit->device;
    int points = placer->outfit->surface.point_count, leaves = shell->tree.leaf_count;
    ShellSide floors = shell->floors, caps = shell->caps;
    if (test != TEST_MOVED)
        device_collider_pose(shell->body, placer->frame);
    launch_shell_place(device, points, test, placer->garment, placer->inward,
                       placer->drape.directions, placer->drape.depths, earlier_depths, depths,
                       placer->anchors, placer->has_moved, floors.points, caps.points);
    launch_shell_hang(device, shell->fall_count, points, shell->fall_rules, shell->fall_roots,
                      placer->anchors, placer->drape.depths, placer->hang.falls, floors.points,
                      caps.points);
    launch_shell_fit(device, leaves, test, shell->leaves, placer->has_moved, floors.points,
                     caps.points, floors.nodes, floors.leaves, caps.nodes, caps.leaves,
                     shell->chosen);
    BvhPass passes[BVH_MAX_DEPTH];
    int sides = test != TEST_MOVED || shell->fall_count ? 2 : 1;
    for (int i = 0, count = bvh_passes(&shell->tree, passes); i < count; i++)
        launch_shell_fit_nodes(device, sides * passes[i].items, passes[i].first, passes[i].items,
                               passes[i].run, floors.nodes, caps.nodes);
    launch_shell_test(device, leaves, shell->rules, shell->chosen, shell->leaves, floors.nodes,
                      floors.leaves, caps.nodes, caps.leaves, shell->body->nodes,
                      shell->body->leaves, shell->verdicts);
    launch_shell_sum_verdicts(device, 1, leaves, shell->verdicts, shell->parts,
                              shell->status_buffer);
}

void shell_test(const Shell *shell, Buffer *depths, int test)
{
    queue_test(shell, depths, depths, test);
}

void shell_test_again(const Shell *shell, Buffer *earlier_depths, Buffer *verdicts, Buffer *depths)
{
    device_copy(shell->placer->outfit->device, shell->verdicts, 0, verdicts, 0,
                shell_verdict_bytes(shell));
    queue_test(shell, earlier_depths, depths, TEST_AGAIN);
}

void shell_find_doubts(const Shell *shell)
{
    const Placer *placer = shell->placer;
    const Sheets *sheets = &placer->sheets;
    const LayerMesh *mesh = sheets->mesh;
    Device *device = placer->outfit->device;
    int points = placer->outfit->surface.point_count;
    launch_shell_doubt_points(device, points, shell->links.hanging.offsets,
                              shell->links.hanging.indices, shell->links.lanes, shell->verdicts,
                              shell->is_junction, shell->doubts);
    launch_shell_doubt_falls(device, shell->fall_count, shell->fall_rules, shell->fall_roots,
                             placer->anchors, placer->drape.depths, placer->hang.falls,
                             shell->doubts);
    launch_shell_rails(device, mesh->first_past_hem, sheets->bindings, placer->anchors,
                       shell->rails);
    launch_shell_fall_rails(device, mesh->pattern_points - mesh->first_past_hem,
                            mesh->first_past_hem, shell->fall_rules, sheets->bindings,
                            sheets->drops, placer->anchors, placer->drape.depths,
                            placer->hang.falls, shell->rails);
    launch_shell_doubt_triangles(device, layer_mesh_eights(mesh), points, mesh->sheet_count,
                                 shell->rules.scale, shell->least_standoff, shell->pattern,
                                 sheets->spans, shell->rails, sheets->shares, shell->doubts);
    launch_shell_sum_doubts(device, 1, doubt_count(shell), shell->doubts, shell->parts,
                            shell->status_buffer);
}
