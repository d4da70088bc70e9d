/* Poses the collider, watches for what would disturb a calm web, and counts for the report. */
#include "silk/touch.h"
/* After that, which may redefine FUNC. */
#include "silk/watch.h"

/* A face that moves with a curve's own prop, to within this share, does not disturb it. */
#define RIDING_SHARE 0.25f

KERNEL silk_blend(int point, float share, GLOBAL const float *from, GLOBAL const float *to,
                  GLOBAL float *posed)
{
    Vec3 end = vec3_load(to, point);
    vec3_store(posed, point, share == 1 ? end : vec3_lerp(vec3_load(from, point), end, share));
}

FUNC Sweep sweep_join(Sweep a, Sweep b)
{
    Sweep both = {vec3_min(a.low, b.low), vec3_max(a.high, b.high), max_f(a.travel, b.travel)};
    return b.travel == 0 ? a : a.travel == 0 ? b : both;
}

FUNC Sweep triangle_sweep(const int *corners, GLOBAL const float *from, GLOBAL const float *to)
{
    Sweep sweep = {vec3_load(from, corners[0]), vec3_load(from, corners[0]), 0};
    for (int i = 0; i < 3; i++) {
        Vec3 start = vec3_load(from, corners[i]), end = vec3_load(to, corners[i]);
        sweep.low = vec3_min(sweep.low, vec3_min(start, end));
        sweep.high = vec3_max(sweep.high, vec3_max(start, end));
        sweep.travel = max_f(sweep.travel, vec3_distance(start, end));
    }
    return sweep;
}

KERNEL silk_sweep_strips(int strip, int leaf_count, GLOBAL const BvhLeaf *leaves,
                         GLOBAL const float *from, GLOBAL const float *to, GLOBAL Sweep *strips)
{
    Sweep sweep = {{0, 0, 0}, {0, 0, 0}, 0};
    for (int leaf = strip; leaf < leaf_count; leaf += STRIPS)
        for (int lanes = leaves[leaf].lanes; lanes;) {
            BvhTriangle triangle = bvh_leaf_triangle(leaves + leaf, take_lane(&lanes));
            sweep = sweep_join(sweep, triangle_sweep(triangle.points, from, to));
        }
    strips[strip] = sweep;
}

KERNEL silk_gather_sweep(int item, GLOBAL const Sweep *strips, GLOBAL Sweep *sweep)
{
    Sweep all = strips[0];
    for (int strip = 1; strip < STRIPS; strip++)
        all = sweep_join(all, strips[strip]);
    sweep[item] = all;
}

FUNC bool boxes_meet(Vec3 low, Vec3 high, Sweep sweep)
{
    Vec3 gap = vec3_max(vec3_sub(sweep.low, high), vec3_sub(low, sweep.high));
    return sweep.travel > 0 && max_f(max_f(gap.x, gap.y), gap.z) <= 0;
}

/* Whether a face that moves, and not as `ride` does, comes into a box during the leg. */
ROUTINE bool is_threatened(Bvh bvh, Vec3 low, Vec3 high, Vec3 ride, Sweep all,
                           GLOBAL const float *from, GLOBAL const float *to, float least)
{
    Vec3 reach = vec3(all.travel, all.travel, all.travel);
    BvhCursor cursor;
    BvhTriangle triangle;
    bvh_overlap(&cursor, bvh, vec3_sub(low, reach), vec3_add(high, reach));
    while (bvh_next_triangle(&cursor, &triangle)) {
        Sweep own = triangle_sweep(triangle.points, from, to);
        for (int i = 0; i < 3 && boxes_meet(low, high, own); i++) {
            Vec3 move =
                vec3_sub(vec3_load(to, triangle.points[i]), vec3_load(from, triangle.points[i]));
            if (vec3_distance(move, ride) > RIDING_SHARE * vec3_length(ride) + least)
                return true;
        }
    }
    return false;
}

/* Of so many threads: whole rows of eight. */
FUNC int strip_start(int threads, int strip)
{
    return min_i((threads / (8 * STRIPS) + 1) * 8 * strip, threads);
}

/* Lists those that hold base curves back, from the strip's own start. */
FUNC Alarm find_taut(int strip, Watch watch, GLOBAL const Thread *threads,
                     GLOBAL const float *stretches, GLOBAL int32_t *taut)
{
    int start = strip_start(watch.curves - watch.base_curves, strip);
    int end = strip_start(watch.curves - watch.base_curves, strip + 1), count = 0;
    Float8 least = splat8(min_f(TAUT_STRETCH, watch.most_stretch));
    Alarm alarm = {0, 0, 0};
    for (int first = start; first < end; first += 8)
        for (int lanes = lanes_less(least, load8(stretches + first)); lanes;)
            taut[start + count++] = first + take_lane(&lanes);
    for (int at = start; at < start + count; at++) {
        int index = taut[start + alarm.taut] = taut[at];
        GLOBAL const Hitch *ends = threads[index].ends;
        alarm.strained += stretches[index] > watch.most_stretch;
        alarm.taut += (stretches[index] > TAUT_STRETCH) &
                      (min_i(ends[0].points[0], ends[1].points[0]) < watch.base_points);
    }
    return alarm;
}

KERNEL silk_watch_strips(int strip, Watch watch, GLOBAL const int32_t *offsets,
                         GLOBAL const int32_t *indices, GLOBAL const float *points,
                         GLOBAL const float *given_from, GLOBAL const float *given_to,
                         GLOBAL const float *stretches, GLOBAL const Sweep *sweep,
                         GLOBAL const BvhNode *nodes, GLOBAL const BvhLeaf *leaves,
                         GLOBAL const float *from, GLOBAL const float *to,
                         GLOBAL const Thread *threads, GLOBAL int32_t *taut, GLOBAL Alarm *alarms)
{
    int share = (watch.curves + STRIPS - 1) / STRIPS,
        end = min_i((strip + 1) * share, watch.curves);
    Vec3 margin = vec3(watch.margin, watch.margin, watch.margin);
    Sweep all = *sweep;
    Alarm alarm = find_taut(strip, watch, threads, stretches, taut);
    for (int curve = strip * share; curve < end && all.travel > 0 && !alarm.is_struck; curve++) {
        int first = indices[offsets[curve]];
        Vec3 low = vec3_load(points, first), high = low;
        for (int at = offsets[curve] + 1; at < offsets[curve + 1]; at++) {
            low = vec3_min(low, vec3_load(points, indices[at]));
            high = vec3_max(high, vec3_load(points, indices[at]));
        }
        low = vec3_sub(low, margin);
        high = vec3_add(high, margin);
        Vec3 ride = watch.is_still
                        ? vec3(0, 0, 0)
                        : vec3_sub(vec3_load(given_to, first), vec3_load(given_from, first));
        alarm.is_struck =
            boxes_meet(low, high, all) && is_threatened(bvh_view(nodes, leaves), low, high, ride,
                                                        all, from, to, 1e-3f * watch.margin);
    }
    alarms[strip] = alarm;
}

/* To the nodes from `first` up to `end`. */
FUNC void add_holds(Thread thread, float stretch, int first, int end, int base_points,
                    GLOBAL const BaseNode *nodes, GLOBAL const float *points, GLOBAL Hold *holds)
{
    float excess = (stretch - TAUT_STRETCH) / (1 + stretch);
    for (int i = 0; i < 4; i++) {
        int point = thread.ends[i / 2].points[i % 2];
        int node = point < base_points ? nodes[point].node : end;
        if (node < first || node >= end)
            continue;
        Vec3 chord = vec3_sub(hitch_position(points, thread.ends[1]),
                              hitch_position(points, thread.ends[0]));
        holds[node].sum = vec3_add_scaled(holds[node].sum, chord, i / 2 ? -excess : excess);
        holds[node].count++;
    }
}

/* An acceleration for the strand solver's next frame. It is the mean of what a node's taut threads
 * ask, so it is stable however many there are. They are few, and every item reads them all. */
KERNEL silk_hold_back(int item, Holding holding, GLOBAL const Alarm *alarms,
                      GLOBAL const int32_t *taut, GLOBAL const Thread *threads,
                      GLOBAL const BaseNode *nodes, GLOBAL const int32_t *flags,
                      GLOBAL const float *stretches, GLOBAL const float *points, GLOBAL Hold *holds,
                      GLOBAL float *pushes)
{
    int first = item * holding.share, end = min_i(first + holding.share, holding.nodes);
    Hold none = {{0, 0, 0}, 0};
    for (int node = first; node < end; node++)
        holds[node] = none;
    for (int strip = 0; strip < STRIPS; strip++) {
        GLOBAL const int32_t *listed = taut + strip_start(holding.threads, strip);
        for (int i = 0; i < alarms[strip].taut; i++)
            if (!(flags[listed[i]] & (LOOSE_FIRST | LOOSE_LAST | IS_BROKEN)))
                add_holds(threads[listed[i]], stretches[listed[i]], first, end, holding.nodes,
                          nodes, points, holds);
    }
    for (int node = first; node < end; node++) {
        Hold hold = holds[node];
        vec3_store(pushes, node,
                   hold.count
                       ? no_longer_than(vec3_scale(hold.sum, holding.stiffness / (float)hold.count),
                                        holding.most)
                       : none.sum);
    }
}

FUNC bool thread_crosses(Bvh bvh, int first, int end, GLOBAL const float *points,
                         GLOBAL const int32_t *torn)
{
    for (int point = first; point < end - 1; point++)
        if (!is_gone(torn, point, point + 1) &&
            bvh_any_hit(bvh, vec3_load(points, point), vec3_load(points, point + 1)))
            return true;
    return false;
}

FUNC bool has_gap(GLOBAL const Thread *thread, GLOBAL const int32_t *torn)
{
    for (int point = thread->first_point; point < thread[1].first_point - 1; point++)
        if (is_gone(torn, point, point + 1))
            return true;
    return false;
}

FUNC int count_flagged(GLOBAL const int32_t *flags, int start, int end, int any_of)
{
    int count = 0;
    for (int i = start; i < end && any_of; i++)
        count += (flags[i] & any_of) != 0;
    return count;
}

KERNEL silk_survey_strips(int strip, Survey survey, GLOBAL const Thread *threads,
                          GLOBAL const int32_t *flags, GLOBAL const float *stretches,
                          GLOBAL const BaseEdge *edges, GLOBAL const EdgeFate *edge_fates,
                          GLOBAL const BvhNode *nodes, GLOBAL const BvhLeaf *leaves,
                          GLOBAL const float *points, GLOBAL const int32_t *torn,
                          GLOBAL Census *strips)
{
    Census census = {{0, 0}, {0, 0}, {0, 0}, {0, 0}, 0, 0, 0, 0, 1};
    int share = (survey.threads + STRIPS - 1) / STRIPS;
    int start = strip * share, end = min_i(start + share, survey.threads), all = 0;
    /* No stretch is negative, so the greatest has the greatest bits. */
    uint32_t stretch = 0;
    for (int i = start; i < end; i++) {
        uint32_t bits = bits_from_f(stretches[i]);
        all |= flags[i];
        stretch = bits > stretch ? bits : stretch;
    }
    census.loose_threads = count_flagged(flags, start, end, all & (LOOSE_FIRST | LOOSE_LAST));
    census.simulated_threads = count_flagged(flags, start, end, all & IS_AWAKE);
    for (int i = start; i < end && all & IS_BROKEN; i++)
        census.broken_threads += flags[i] & IS_BROKEN && has_gap(threads + i, torn);
    int crossings = count_flagged(flags, start, end, survey.recounts ? 0 : all & IS_CROSSING);
    for (int i = start; i < end && survey.recounts; i++)
        crossings += thread_crosses(bvh_view(nodes, leaves), threads[i].first_point,
                                    threads[i + 1].first_point, points, torn);
    census.thread_stretch.value = bits_to_f(stretch);
    census.thread_crossings.value = (float)crossings;
    for (int i = strip; i < survey.edges; i += STRIPS) {
        bool is_broken = is_gone(torn, edges[i].points[0], edges[i].points[1]);
        census.broken_segments += is_broken;
        if (is_broken || !survey.has_base)
            continue;
        census.stretch.value = max_f(census.stretch.value, edge_fates[i].stretch);
        census.crossings.value += (float)edge_fates[i].crosses;
    }
    strips[strip] = census;
}

FUNC Worst worse(Worst so_far, float value, float frame, bool has_frames)
{
    Worst now = {value, frame};
    return !has_frames || value > so_far.value ? now : so_far;
}

KERNEL silk_gather_census(int item, float frame, GLOBAL const Census *strips, GLOBAL Census *record)
{
    Census now = strips[0], past = record[item];
    for (int strip = 1; strip < STRIPS; strip++) {
        Census part = strips[strip];
        now.stretch.value = max_f(now.stretch.value, part.stretch.value);
        now.crossings.value += part.crossings.value;
        now.thread_stretch.value = max_f(now.thread_stretch.value, part.thread_stretch.value);
        now.thread_crossings.value += part.thread_crossings.value;
        now.broken_segments += part.broken_segments;
        now.broken_threads += part.broken_threads;
        now.loose_threads += part.loose_threads;
        now.simulated_threads += part.simulated_threads;
    }
    now.stretch = worse(past.stretch, now.stretch.value, frame, past.has_frames);
    now.crossings = worse(past.crossings, now.crossings.value, frame, past.has_frames);
    now.thread_stretch =
        worse(past.thread_stretch, now.thread_stretch.value, frame, past.has_frames);
    now.thread_crossings =
        worse(past.thread_crossings, now.thread_crossings.value, frame, past.has_frames);
    now.simulated_threads = max_i(now.simulated_threads, past.simulated_threads);
    record[item] = now;
}

KERNEL silk_write_loose(int curve, int base_curves, int is_cleared, GLOBAL const int32_t *flags,
                        GLOBAL int32_t *loose)
{
    int ends = curve < base_curves ? 0 : flags[curve - base_curves] & (LOOSE_FIRST | LOOSE_LAST);
    if (ends || !is_cleared)
        loose[curve] = ends;
}

KERNEL silk_add_tears(int point, GLOBAL const int32_t *given, GLOBAL int32_t *torn)
{
    torn[point] |= given[point] != 0;
}
