/* Tests the shell, and finds the layer triangles for which it cannot vouch. */
#include "petticoat/shell.h"

#include "lib/bvh_refit.h"
#include "lib/lanes.h"
#include "petticoat/anchors.h"
#include "petticoat/falls.h"
#include "petticoat/prisms.h"

/* The cap lies just past the deepest share. */
#define CAP_SHARE 1.002f

/* The layers' rows curve between a fall's corners, so it is this much larger on every side. */
#define FALL_MARGIN 0.04f

/* Sets the anchors too. `earlier_depths` is read only by TEST_AGAIN. */
KERNEL shell_place(int point, int test, GLOBAL const float *garment, GLOBAL const float *inward,
                   GLOBAL const float *directions, GLOBAL const float *full_depths,
                   GLOBAL const float *earlier_depths, GLOBAL const float *depths,
                   GLOBAL float *anchors, GLOBAL uint8_t *has_moved, GLOBAL float *floors,
                   GLOBAL float *caps)
{
    GLOBAL float *anchor = anchors + 8 * (size_t)point;
    if (test == TEST_MOVED && !note_move(point, anchor[7], depths, has_moved))
        return;
    if (test == TEST_AGAIN)
        note_move(point, earlier_depths[point], depths, has_moved);
    store8(anchor, anchor_of(point, garment, inward, directions, full_depths, depths));
    Vec3 at = vec3_load(anchor, 0);
    vec3_store(floors, (size_t)point, at);
    vec3_store(caps, (size_t)point, vec3_add_scaled(at, vec3_load(anchor + 4, 0), CAP_SHARE));
}

KERNEL shell_hang(int index, int first, FallRules rules, GLOBAL const int32_t *roots,
                  GLOBAL const float *anchors, GLOBAL const float *full_depths,
                  GLOBAL const Fall *falls, GLOBAL float *floors, GLOBAL float *caps)
{
    int root = roots[index];
    Binding binding = {{root, root, root}, 0, 0};
    Fallen fallen = fallen_under(binding, 1, rules.up, rules.least, anchors, full_depths, falls);
    Vec3 end =
        vec3_add_scaled(vec3_load(anchors + 8 * (size_t)root, 0), fallen.span, 1 + FALL_MARGIN);
    Vec3 rail = vec3_add(vec3_sub(vec3_load(anchors + 8 * (size_t)root + 4, 0), fallen.top_offset),
                         fallen.offset);
    vec3_store(floors, (size_t)first + (size_t)index, vec3_add_scaled(end, rail, -FALL_MARGIN));
    vec3_store(caps, (size_t)first + (size_t)index, vec3_add_scaled(end, rail, 1 + FALL_MARGIN));
}

/* Refits the leaves that moved, and says which of their lanes did. */
KERNEL shell_fit(int leaf, int test, GLOBAL const ShellLeaf *shell, GLOBAL const uint8_t *has_moved,
                 GLOBAL const float *floors, GLOBAL const float *caps, GLOBAL BvhNode *floor_nodes,
                 GLOBAL BvhLeaf *floor_leaves, GLOBAL BvhNode *cap_nodes,
                 GLOBAL BvhLeaf *cap_leaves, GLOBAL uint8_t *chosen)
{
    GLOBAL const ShellLeaf *own = shell + leaf;
    int moved = test == TEST_ALL ? 255 : test == TEST_AGAIN ? own->rim : 0;
    for (int lane = 0; lane < 8 && test != TEST_ALL; lane++)
        moved |= (has_moved[own->roots[0][lane]] | has_moved[own->roots[1][lane]] |
                  has_moved[own->roots[2][lane]])
                 << lane;
    chosen[leaf] = (uint8_t)(moved & (own->lined | own->bordering));
    if (test != TEST_MOVED || (moved & own->falling))
        bvh_refit_leaf(floor_nodes, floor_leaves + leaf, floors);
    if (test != TEST_MOVED || moved)
        bvh_refit_leaf(cap_nodes, cap_leaves + leaf, caps);
}

/* A pass of bvh_passes() over the caps, and then over the floors if there are more items. */
KERNEL shell_fit_nodes(int item, int first, int items, int run, GLOBAL BvhNode *floor_nodes,
                       GLOBAL BvhNode *cap_nodes)
{
    for (int i = run - 1; i >= 0; i--)
        bvh_refit_node(item < items ? cap_nodes : floor_nodes, first + item % items * run + i);
}

/* Prisms that share a rail lie round it, if each is the right way out. */
FUNC void keep_strangers(Candidates *candidates, const Prisms *prisms, GLOBAL const ShellLeaf *own,
                         GLOBAL const ShellLeaf *shell)
{
    int kept = 0;
    for (int i = 0; i < candidates->count; i++) {
        GLOBAL const int32_t *roots =
            &shell[candidates->places[i] >> 3].roots[0][0] + (candidates->places[i] & 7);
#define SHARED(corner)                                          \
    (mask_bits(equal_indices8(own->roots[corner], roots[0]) |   \
               equal_indices8(own->roots[corner], roots[8]) |   \
               equal_indices8(own->roots[corner], roots[16])) & \
     ~prisms->sewn[corner])
        candidates_add(candidates, &kept, candidates->places[i],
                       candidates->lanes[i] & ~(SHARED(0) | SHARED(1) | SHARED(2)));
#undef SHARED
    }
    candidates->count = kept;
}

enum { MESH_FLOORS, MESH_CAPS, MESH_BODY };

/* Sets of prisms. */
typedef struct {
    int entered;
    int pierced; /* through their floors, which no depth would mend; but a fall can shorten */
    int near;    /* their slabs are entered */
    int grazed;  /* on the rim, and entered if their sides are split the other way */
    bool is_cut_short;
} Intrusions;

ROUTINE int lanes_met(const Candidates *candidates, const Prisms *prisms,
                      GLOBAL const BvhLeaf *leaf, Bvh mesh, int lanes, int twist)
{
    int met = 0;
    while (lanes) {
        int lane = take_lane(&lanes);
        Triangles8 faces;
        prism_faces(prisms, leaf, lane, twist, &faces);
        for (int i = 0; i < candidates->count && !(met >> lane & 1); i++)
            if (candidates->lanes[i] >> lane & 1) {
                Triangles8 other = triangle_by(prisms, mesh, candidates->places[i]);
                met |= prism_meets(&faces, &other) << lane;
            }
    }
    return met;
}

FUNC void test_candidates(Candidates *candidates, const Prisms *prisms, GLOBAL const BvhLeaf *leaf,
                          GLOBAL const ShellLeaf *own, GLOBAL const ShellLeaf *shell, Bvh mesh,
                          int kind, Intrusions *found)
{
    keep_within_sides(candidates, prisms, mesh);
    keep_within_ends(candidates, prisms, mesh);
    int near = 0;
    for (int i = 0; i < candidates->count; i++)
        near |= candidates->lanes[i];
    found->near |= near;
    for (int i = 0; i < candidates->count && kind != MESH_CAPS; i++) {
        int place = candidates->places[i],
            lanes = candidates->lanes[i] & ~(found->pierced | own->falling);
        if (lanes && (kind == MESH_BODY || !(shell[place >> 3].falling >> (place & 7) & 1))) {
            Triangles8 other = triangle_by(prisms, mesh, candidates->places[i]);
            found->pierced |= triangles_cross(&prisms->floor, &other, lanes);
        }
    }
    found->entered |= found->pierced;
    if (near) {
        found->entered |= lanes_met(candidates, prisms, leaf, mesh, near & ~found->entered, 0);
        found->grazed |=
            lanes_met(candidates, prisms, leaf, mesh, near & own->rim & ~found->entered, 1);
    }
    candidates->count = 0;
}

ROUTINE void find_intrusions(const Prisms *prisms, int index, GLOBAL const BvhLeaf *floor_leaves,
                             GLOBAL const ShellLeaf *shell, Bvh mesh, int kind, int allowance,
                             Intrusions *found)
{
    BvhCursor cursor;
    bvh_overlap(&cursor, mesh, prisms->boxes.least, prisms->boxes.greatest);
    Candidates candidates;
    candidates.count = 0;
    SubjectBoxes boxes = prisms->boxes;
    boxes.lanes &= ~(kind == MESH_CAPS ? found->entered : found->pierced);
    int met = 0, leaf;
    for (bool has_more = true; has_more && boxes.lanes && !found->is_cut_short;) {
        while (candidates.count < CANDIDATES_AT_ONCE && met <= allowance &&
               (has_more = bvh_next_box(&cursor, &leaf))) {
            met++;
            int wanted = kind == MESH_CAPS ? shell[leaf].lined : mesh.leaves[leaf].lanes;
            candidates_from_leaf(&candidates, &boxes, mesh, leaf, wanted, false);
        }
        if (kind != MESH_BODY)
            keep_strangers(&candidates, prisms, shell + index, shell);
        test_candidates(&candidates, prisms, floor_leaves + index, shell + index, shell, mesh, kind,
                        found);
        found->is_cut_short = has_more && met > allowance;
        boxes.lanes &= ~(kind == MESH_CAPS ? found->entered : found->pierced);
    }
}

/* Less depth would not mend a sliver, or a fall that lies flat: those are only doubted. So is a
 * prism on the rim that is grazed, since the layers' edges curve past its flat faces. Doubts about
 * prisms that are not tested stand. */
KERNEL shell_test(int leaf, ShellRules rules, GLOBAL const uint8_t *chosen,
                  GLOBAL const ShellLeaf *shell, GLOBAL const BvhNode *floor_nodes,
                  GLOBAL const BvhLeaf *floor_leaves, GLOBAL const BvhNode *cap_nodes,
                  GLOBAL const BvhLeaf *cap_leaves, GLOBAL const BvhNode *body_nodes,
                  GLOBAL const BvhLeaf *body_leaves, GLOBAL int32_t *verdicts)
{
    int lanes = chosen[leaf], lined = lanes & shell[leaf].lined;
    verdicts[leaf] &= (255 & ~lanes) << DOUBT_SHIFT;
    if (!lanes)
        return;
    Prisms prisms;
    prisms_load(&prisms, floor_leaves + leaf, cap_leaves + leaf, lined, rules.scale);
    int slivers = prisms_on_slivers(&prisms), inverted = prisms_inside_out(&prisms);
    int odd = slivers | (inverted & shell[leaf].falling);
    Intrusions found = {inverted | odd, 0, 0, 0, false};
    find_intrusions(&prisms, leaf, floor_leaves, shell, bvh_view(body_nodes, body_leaves),
                    MESH_BODY, rules.body_allowance, &found);
    bool is_near_body = found.near || found.is_cut_short;
    find_intrusions(&prisms, leaf, floor_leaves, shell, bvh_view(floor_nodes, floor_leaves),
                    MESH_FLOORS, rules.allowance, &found);
    find_intrusions(&prisms, leaf, floor_leaves, shell, bvh_view(cap_nodes, cap_leaves), MESH_CAPS,
                    rules.allowance, &found);
    int doubts = found.is_cut_short ? 255 : found.entered | found.grazed;
    verdicts[leaf] |= (lanes & found.entered & ~odd) | found.pierced << CLOSING_SHIFT |
                      (lanes & doubts) << DOUBT_SHIFT | (is_near_body ? VERDICT_NEAR_BODY : 0);
}

/* The bits of all the flags. */
FUNC int32_t joined(GLOBAL const int32_t *flags, int count, GLOBAL int32_t *parts)
{
    int32_t all = 0;
    TEAM_FOR (i, count)
        all |= flags[i];
    parts[team_rank()] = all;
    team_sync();
    for (int rank = 0; rank < team_size(); rank++)
        all |= parts[rank];
    return all;
}

/* This and the next are narrow, having little to read. */
TEAM_KERNEL shell_sum_verdicts(int item, int count, GLOBAL const int32_t *verdicts,
                               GLOBAL int32_t *parts, GLOBAL ShellStatus *status)
{
    int32_t all = joined(verdicts, count, parts), is_blamed = (all & VERDICT_BLAME) != 0;
    ShellStatus summed = {is_blamed, !is_blamed, (all & VERDICT_NEAR_BODY) != 0, 1};
    if (team_rank() == 0)
        status[item] = summed;
}

TEAM_KERNEL shell_sum_doubts(int item, int count, GLOBAL const int32_t *doubts,
                             GLOBAL int32_t *parts, GLOBAL ShellStatus *status)
{
    int32_t all = joined(doubts, count, parts);
    if (team_rank() == 0)
        status[item].has_doubts = all != 0;
}

/* Each point has a list of the leaves that hang from it, and of which of their lanes do. */
KERNEL shell_doubt_points(int point, GLOBAL const int32_t *offsets, GLOBAL const int32_t *leaves,
                          GLOBAL const uint8_t *lanes, GLOBAL const int32_t *verdicts,
                          GLOBAL const uint8_t *is_junction, GLOBAL int32_t *doubts)
{
    int doubt = is_junction[point];
    for (int i = offsets[point], end = offsets[point + 1]; i < end; i++)
        doubt |= verdicts[leaves[i]] >> DOUBT_SHIFT & lanes[i];
    doubts[point] = doubt;
}

/* In a fall that was shortened, each sheet has rails of its own. */
KERNEL shell_doubt_falls(int index, FallRules rules, GLOBAL const int32_t *roots,
                         GLOBAL const float *anchors, GLOBAL const float *full_depths,
                         GLOBAL const Fall *falls, GLOBAL int32_t *doubts)
{
    int root = roots[index];
    doubts[root] |= falls[root].openness *
                        fall_kept(anchors[8 * (size_t)root + 7], full_depths[root], rules.least) <
                    1;
}

/* A point of the pattern has a rail, on which every sheet has its own point: eight numbers, like an
 * anchor. */
KERNEL shell_rails(int point, GLOBAL const Binding *bindings, GLOBAL const float *anchors,
                   GLOBAL float *rails)
{
    Binding binding = bindings[point];
    Float8 first = load8(anchors + 8 * (size_t)binding.corners[0]);
    store8(rails + 8 * (size_t)point, first + binding_across(binding, first, anchors));
}

KERNEL shell_fall_rails(int index, int first, FallRules rules, GLOBAL const Binding *bindings,
                        GLOBAL const Drop *drops, GLOBAL const float *anchors,
                        GLOBAL const float *full_depths, GLOBAL const Fall *falls,
                        GLOBAL float *rails)
{
    Drop drop = drops[index];
    Fallen fallen = fallen_under(bindings[first + index], drop.share, rules.up, rules.least,
                                 anchors, full_depths, falls);
    GLOBAL float *rail = rails + 8 * (size_t)(first + index);
    vec3_store(rail, 0, vec3_add(vec3_load(rails + 8 * (size_t)drop.top, 0), fallen.span));
    vec3_store(rail + 4, 0, fallen.offset);
}

typedef struct {
    Vec3x8 foot, offset;
} Rails;

FUNC Rails rails_at(GLOBAL const float *rails, GLOBAL const int32_t *points)
{
    int indices[8];
    for (int lane = 0; lane < 8; lane++)
        indices[lane] = points[lane];
    Float8x4 foot, offset;
    gather_fields(rails, 8, indices, &foot, &offset);
    Rails found = {vec3x8(foot.a, foot.b, foot.c), vec3x8(offset.a, offset.b, offset.c)};
    return found;
}

/* Clears the lanes of points that the sheet lacks. */
FUNC Float8 shares_in(LayerSpan span, GLOBAL const int32_t *points, GLOBAL const float *shares,
                      bool has_all, int *lanes)
{
    if (has_all)
        return GATHER_NUMBERS(shares + span.offset - span.first, points, 1);
    int within[8];
    for (int lane = 0; lane < 8; lane++) {
        within[lane] = clamp_i(points[lane], span.first, span.end - 1);
        *lanes &= ~((within[lane] != points[lane]) << lane);
    }
    return GATHER_NUMBERS(shares + span.offset - span.first, within, 1);
}

/* Sheets that are in order along the rails stay apart while every triangle faces along its three,
 * by more than rounding can undo. A thin one may not, even in a prism that is the right way out. */
KERNEL shell_doubt_triangles(int eight, int first_doubt, int sheet_count, float scale,
                             float least_standoff, GLOBAL const PatternRows *pattern,
                             GLOBAL const LayerSpan *spans, GLOBAL const float *rails,
                             GLOBAL const float *shares, GLOBAL int32_t *doubts)
{
    GLOBAL const PatternRows *rows = pattern + eight;
    Float8 size = splat8(scale);
    Rails first = rails_at(rails, rows->points[0]), second = rails_at(rails, rows->points[1]),
          third = rails_at(rails, rows->points[2]);
    Vec3x8 ab = vec3x8_scale(vec3x8_sub(second.foot, first.foot), size),
           ac = vec3x8_scale(vec3x8_sub(third.foot, first.foot), size);
    Vec3x8 a = vec3x8_scale(first.offset, size), b = vec3x8_scale(second.offset, size),
           c = vec3x8_scale(third.offset, size);
    int doubt = 0;
    for (int sheet = 0; sheet < sheet_count; sheet++) {
        LayerSpan span = spans[sheet];
        if (rows->last_lowest < span.first || rows->first_highest >= span.end ||
            span.first == span.end)
            continue;
        bool has_all = rows->lowest >= span.first && rows->highest < span.end;
        int lanes = 255;
        Vec3x8 at = vec3x8_scale(a, shares_in(span, rows->points[0], shares, has_all, &lanes));
        Vec3x8 to_b = vec3x8_add_scaled(vec3x8_sub(ab, at), b,
                                        shares_in(span, rows->points[1], shares, has_all, &lanes));
        Vec3x8 to_c = vec3x8_add_scaled(vec3x8_sub(ac, at), c,
                                        shares_in(span, rows->points[2], shares, has_all, &lanes));
        Vec3x8 inward = vec3x8_cross(to_c, to_b);
        Float8 facing =
            min8(min8(vec3x8_dot(inward, a), vec3x8_dot(inward, b)), vec3x8_dot(inward, c));
        Float8 area = abs8(inward.x) + abs8(inward.y) + abs8(inward.z);
        doubt |= lanes & ~lanes_less(area * (least_standoff * scale), facing);
    }
    doubts[first_doubt + eight] = doubt;
}
