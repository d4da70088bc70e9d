/* Layers cross nothing, and say so truly when they must. */
#include "lib/random.h"
#include "petticoat/reports.h"

#include <string.h>

/* Depth is the distance from the same point of layers that have none. */
static void expect_full_layers(const Run *run, const Run *flat, int key)
{
    const Array *radius = result_attribute(run, "garment", DOMAIN_POINT, "radius");
    const Geometry *layers = result_geometry(run, "layers");
    const int32_t *numbers = result_attribute(run, "layers", DOMAIN_FACE, "layer")->data;
    int first = layers->points.count;
    for (int corner = 0; corner < index_lists_total(&layers->faces); corner++)
        first = numbers[corner / 3] == 2 ? min_i(first, layers->faces.indices[corner]) : first;
    ArenaMark mark = arena_mark(lasting_arena());
    double *values = ARENA_ARRAY(lasting_arena(), double, radius->count + layers->points.count);
    for (int point = 0; point < radius->count; point++)
        values[point] = array_floats(radius, key)[point];
    double median_radius = quantile(values, radius->count, 0.5);
    for (int point = first; point < layers->points.count; point++)
        values[point - first] = vec3_distance(
            vec3_load(array_floats(&layers->points, key), point),
            vec3_load(array_floats(&result_geometry(flat, "layers")->points, key), point));
    double depth = quantile(values, layers->points.count - first, 0.5);
    cr_assert_gt(depth, 0.5 * median_radius, "key %d: depth %g, radius %g", key, depth,
                 median_radius);
    arena_release(lasting_arena(), mark);
}

#define FLAT "'depth':1e-6,'repair':false"

Test(repair, the_gown_has_full_layers_and_no_crossings)
{
    Run *run = line_walk("gown", FIRST_FRAME, LAST_FRAME, 1, ""),
        *flat = line_walk("gown", FIRST_FRAME, LAST_FRAME, 1, FLAT);
    cr_assert_eq(reported(run, 1, "crossings"), 0);
    for (int frame = FIRST_FRAME; frame <= LAST_FRAME; frame++) {
        expect_no_crossings(run, frame);
        expect_full_layers(run, flat, frame - FIRST_FRAME);
    }
}

static double distance_to_places(Crossings crossings, Vec3d point)
{
    double least = INFINITY;
    for (int i = 0; i < crossings.count; i++)
        least = fmin(least, vec3d_distance(crossings.places[i], point));
    return least;
}

/* The least distance within which a point has both of two triangles that cross. */
static double distance_to_tangle(Crossings own, Vec3d point)
{
    double least = INFINITY;
    for (int i = 0; i < own.count; i++)
        least = fmin(least, fmax(distance_to_mesh(&(PlainMesh){1, &own.pairs[i][0]}, point),
                                 distance_to_mesh(&(PlainMesh){1, &own.pairs[i][1]}, point)));
    return least;
}

/* Where two parts of the garment cross, a sheet that covers the inside of one passes through the
 * other, and through its lining, however shallow both are. So a crossing is forced if it is on both
 * parts at once. */
static void expect_only_forced_crossings(const Run *run, int frame)
{
    Arena arena = {.budget = lasting_arena()->budget};
    PlainMesh garment = plain_mesh(result_geometry(run, "garment"), frame, &arena);
    Crossings own = find_crossings(&garment, &garment, &arena);
    LayerCrossings found = find_layer_crossings(run, frame, &arena);
    for (int kind = 0; kind < 3; kind++)
        for (int i = 0; i < found.with[kind].count; i++) {
            double distance = distance_to_tangle(own, found.with[kind].places[i]);
            cr_assert_lt(distance, 1e-4, "frame %d, kind %d: %g away", frame, kind, distance);
        }
    cr_assert_eq(found.with[1].count, 0);
    cr_assert_eq(figure(problem_at(run, frame), "garment_self_crossings"), own.count, "frame %d",
                 frame);
    expect_honest_report(run, frame, &found);
    arena_free(&arena);
}

Test(repair, the_limp_skirt_has_crossings_only_where_it_crosses_itself)
{
    Run *run = line_walk("limp_skirt", FIRST_FRAME, LAST_FRAME, 1, ""),
        *flat = line_walk("limp_skirt", FIRST_FRAME, LAST_FRAME, 1, FLAT);
    for (int frame = FIRST_FRAME; frame <= LAST_FRAME; frame++) {
        expect_only_forced_crossings(run, frame);
        expect_full_layers(run, flat, frame - FIRST_FRAME);
    }
}

Test(repair, layers_below_a_limp_hem_cross_nothing_new)
{
    Run *run = line_walk("limp_skirt", 27, 35, 2, "'below_hem':0.05,'ruffles':12,'count':2");
    for (int frame = 27; frame <= 35; frame += 2)
        expect_no_crossings(run, frame);
}

Test(repair, a_tight_skirt_gets_an_honest_report)
{
    const char *asset = asset_from_file(data_path("makehuman_base.obj"));
    const char *part = "{'asset':'%s','format':'obj','group':'%s'}";
    Run *run = run_ok(NULL, LINE_DATA, "'meters_per_unit':0.1,",
                      arena_printf(lasting_arena(), part, asset, "helper-skirt"),
                      arena_printf(lasting_arena(), part, asset, "body"), "");
    LayerCrossings found = find_layer_crossings(run, 1, lasting_arena());
    expect_honest_report(run, 1, &found);
    cr_assert_gt(reported(run, 1, "gap_filled"), 0.15);
}

Test(repair, crossings_that_the_radii_allow_are_found_and_removed)
{
    const char *skirt = "'columns':60,'rows':10,'fold_depth':0.15,'noise':0.004,'stride':10";
    const char *request =
        "{'frames':{'start':4,'end':5},'stages':[{'kind':'sample.skirt','params':{%s}},"
        "{'kind':'petticoat.pack','params':{'clamp':false,'clearance':0.03}},"
        "{'kind':'petticoat.layers','params':{'ruffles':12,'depth':2,'smoothness':0,'repair':%s}}]"
        "}";
    cr_assert_gt(find_layer_crossings(run_ok(NULL, request, skirt, "false"), 4, lasting_arena())
                     .with[2]
                     .count,
                 100);
    Run *run = run_ok(NULL, request, skirt, "true");
    expect_no_crossings(run, 4);
    expect_no_crossings(run, 5);
    cr_assert_eq(reported(run, 2, "crossings"), 0);
    cr_assert_gt(reported(run, 2, "gap_filled"), 0.15);
}

Test(repair, layers_close_up_where_a_leg_comes_through)
{
    Run *run = run_ok(NULL, "{'frames':{'start':1,'end':7},'stages':[{'kind':'sample.skirt','"
                            "params':{'stride':45,'columns':64,'rows':16}},"
                            "{'kind':'petticoat.layers','params':{'ruffles':8}}]}");
    cr_assert(warned(run, 1, "comes through"));
    cr_assert_null(problem_at(run, 1));
    expect_no_crossings(run, 1);
    LayerCrossings found = find_layer_crossings(run, 7, lasting_arena());
    expect_honest_report(run, 7, &found);
    cr_assert_gt(found.with[1].count, 0);
    cr_assert_eq(found.with[0].count + found.with[2].count, 0);

    PlainMesh garment = plain_mesh(result_geometry(run, "garment"), 7, lasting_arena());
    PlainMesh body = plain_mesh(result_geometry(run, "body"), 7, lasting_arena());
    Crossings through = find_crossings(&garment, &body, lasting_arena());
    for (int i = 0; i < found.with[1].count; i++)
        cr_assert_lt(distance_to_places(through, found.with[1].places[i]), 0.05);
    const Report *points = report_find(problem_at(run, 7), "pierced_points");
    cr_assert_gt(points->count, 8);
    for (int i = 0; i < points->count; i++)
        cr_assert_lt(
            distance_to_mesh(&body, vec3d_load(posed_points(result_geometry(run, "garment"), 7),
                                               (size_t)points->numbers[i])),
            0.08);
    cr_assert_geq(figure(problem_at(run, 7), "closed_count"), points->count);
    cr_assert_gt(median_depth(run, 2, 7), 0.03);
}

Test(repair, no_room_at_all_is_reported)
{
    Run *run = run_ok(dressed(open_tube(48, 5, 0.5, 0.5, 1), open_tube(48, 2, 0.4998, 0.4998, 1)),
                      LINE, "'ruffles':6");
    cr_assert(warned(run, 1, "lack of room"));
    cr_assert_gt(reported(run, 1, "max_closed_points"), 150);
    expect_no_crossings(run, 1);
}

Test(repair, degenerate_triangles_give_finite_layers_and_an_honest_report)
{
    Geometry tube = open_tube(40, 10, 0.3, 0.6, 1);
    float *points = tube.points.data;
    for (int i = 0; i < 12; i++) {
        int point = 42 + random_below(5, i, 8) * 41 + random_below(6, i, 37);
        vec3_store(points, point,
                   vec3_lerp(vec3_load(points, point + 1), vec3_load(points, point + 42),
                             (float)(i % 3) / 2));
    }
    tube.faces.indices[401] = tube.faces.indices[400];
    Run *run = run_ok(dressed(tube, open_tube(8, 2, 0.1, 0, 1)), LINE, "'ruffles':8");
    LayerCrossings found = find_layer_crossings(run, 1, lasting_arena());
    expect_honest_report(run, 1, &found);
    cr_assert_gt(median_depth(run, 2, 1), 0.05);
}

/* Faces between any points of a coarse lattice, which collapse to one point at the last frame. */
static Geometry tangle(uint32_t key, int point_count, int face_count)
{
    static const double frames[] = {1, 2, 3};
    Geometry mesh = {
        .points = array_new(lasting_arena(), VALUE_FLOAT, point_count, 3, (Frames){3, frames}),
        .faces = index_lists_uniform(lasting_arena(), face_count, 3 + (int)(key % 3))};
    for (int i = 0; i < 6 * point_count; i++)
        array_floats(&mesh.points, 0)[i] = (float)random_below(key, i, 4);
    for (int i = 0; i < index_lists_total(&mesh.faces); i++)
        mesh.faces.indices[i] = random_below(key + 1000, i, point_count);
    return mesh;
}

Test(repair, tangles_give_finite_layers_or_a_refusal)
{
    int lined = 0;
    for (uint32_t seed = 0; seed < 30; seed++) {
        const Scene *scene =
            dressed(tangle(seed, 4 + (int)seed, 1 + (int)seed / 2), tangle(seed + 50, 5, 2));
        Run *run = run_with(
            &(RunOptions){.given = scene, .device = "cpu"},
            arena_printf(lasting_arena(), LINE, "'ruffles':1,'ruffle_detail':4,'count':2"));
        cr_assert(run->ok || run->error.code == ERROR_INVALID, "%s", run->error.message);
        cr_assert(!run->ok || geometry_validate(result_geometry(run, "layers"), &run->error));
        lined += run->ok;
        run_free(run);
    }
    cr_assert_geq(lined, 27);
}

Test(repair, tangles_give_finite_flounces_or_a_refusal)
{
    for (uint32_t seed = 0; seed < 16; seed++) {
        const Scene *scene =
            dressed(tangle(seed, 4 + (int)seed, 1 + (int)seed / 2), tangle(seed + 50, 5, 2));
        Run *run = run_with(
            &(RunOptions){.given = scene, .device = "cpu"},
            arena_printf(lasting_arena(), LINE,
                         "'preset':'cancan','ruffles':1,'ruffle_detail':4,'repair':false"));
        cr_assert(run->ok || strstr(run->error.message, "open edge") ||
                      strstr(run->error.message, "no part") ||
                      strstr(run->error.message, "collapsed"),
                  "seed %u: %s", seed, run->error.message);
        cr_assert(!run->ok || geometry_validate(result_geometry(run, "layers"), &run->error));
        run_free(run);
    }
}

Test(repair, gives_the_same_bytes_everywhere_and_in_chunks)
{
    const char *request =
        "{'frames':{'start':1,'end':%d},'stages':[{'kind':'sample.skirt','params':{'stride':45,'"
        "columns':20,'rows':5,'leg_columns':8,'leg_rows':3,'noise':0.004}},"
        "%s{'kind':'petticoat.layers','params':{'count':2,'ruffles':3,'steadiness':%d}}]}";
    expect_same_bytes_everywhere(NULL, request, 6, "{'kind':'petticoat.pack'},", 1);
    expect_chunk_equals_shot(NULL, 6, 6, 1, request, 12, "{'kind':'petticoat.pack'},", 1);
    expect_chunk_equals_shot(NULL, 5.5, 7, 0.5, request, 12, "", 1);
    expect_chunk_equals_shot(NULL, 5.5, 6, 0.5, request, 7, "{'kind':'petticoat.pack'},", 0);
    expect_chunk_equals_shot(NULL, 11, 11, 1, request, 21, "{'kind':'petticoat.pack'},", 2);
}

/* The body is through the garment, so that there is something to repair. */
Test(races, layers)
{
    expect_same_bytes_everywhere(
        dressed(open_tube(4, 10, 0.5, 0.5, 1), open_tube(3, 2, 0.1, 0.4, 1)),
        "{'output_frames':{'start':1.5,'end':1.5},'stages':[{'kind':'petticoat.layers','params':{"
        "'count':2,'ruffles':0,'extent':[0.8,1]}}]}");
}

static DeviceTraffic traffic_of(int frames, const char *skirt, const char *layers, int stage)
{
    return run_ok(NULL, LINE_SAMPLE, frames, skirt, layers)->job.stages[stage].traffic;
}

/* Counted over 32 more frames, which leaves out the set-up. */
static double waits_a_frame(const char *skirt, const char *layers, int stage)
{
    return (double)(traffic_of(40, skirt, layers, stage).waits -
                    traffic_of(8, skirt, layers, stage).waits) /
           32;
}

Test(repair, the_host_seldom_waits_for_the_device)
{
    const char *clear = "'columns':24,'rows':6", *pierced = "'columns':24,'rows':6,'stride':60";
    cr_assert_lt(waits_a_frame(clear, "'ruffles':2,'repair':false", 1), 0.1);
    cr_assert_lt(waits_a_frame(clear, "'ruffles':2,'repair':false", 2), 0.1);
    cr_assert_lt(waits_a_frame(clear, "'ruffles':2", 2), 1.1);
    cr_assert_lt(waits_a_frame(pierced, "'ruffles':2", 2), 4);
}
