#include "stages/petticoat/connect.h"

#include "lib/maths_double.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Surface *surface;
    IndexLists fans; /* for each point, the corners that it is */
    Vec3d inside;
    int32_t *twins;  /* of the corners */
    double *volumes; /* of the triangles, toward the inside */
    int32_t *piece;  /* the triangles of the piece in hand */
    int8_t *winding; /* 1 or -1, once a triangle has been reached */
    int32_t *found;  /* like the wings, but without repeats */
} Winder;

/* Also lists the wings, as the triangles are wound now. */
static void list_corners(const Surface *surface, IndexLists *fans)
{
    const int32_t *points = surface->triangles;
    int32_t *offsets = fans->offsets, *corners = fans->indices, *wings = surface->wings.indices;
    int corner_count = 3 * surface->triangle_count;
    for (int corner = 0; corner < corner_count; corner++)
        offsets[points[corner]]++;
    for (int point = 0, count = fans->count; point < count; point++)
        offsets[point + 1] += offsets[point];
    for (int first = corner_count - 3; first >= 0; first -= 3) {
        int own[3] = {points[first], points[first + 1], points[first + 2]};
        for (int k = 0; k < 3; k++) {
            size_t place = (size_t)--offsets[own[k]];
            corners[place] = first + k;
            wings[2 * place] = own[(k + 1) % 3];
            wings[2 * place + 1] = own[(k + 2) % 3];
        }
    }
}

/* The corner that starts the edge from `from` to `to`, or back, in the first triangle that has it
 * other than that of `corner`; or -1. */
static inline int find_twin(const Winder *winder, int corner, int from, int to)
{
    const int32_t *wings = winder->surface->wings.indices, *corners = winder->fans.indices;
    for (size_t i = (size_t)winder->fans.offsets[from]; i < (size_t)winder->fans.offsets[from + 1];
         i++) {
        if (wings[2 * i] == to && corners[i] != corner)
            return corners[i];
        if (wings[2 * i + 1] == to && previous_corner(corners[i]) != corner)
            return previous_corner(corners[i]);
    }
    return -1;
}

/* A crowded point's edges are sought from their other ends, to bound the work. */
static void find_twins(void *data, int begin, int end)
{
    const Winder winder = *(const Winder *)data;
    const IndexLists *fans = &winder.fans;
    for (int hub = begin; hub < end; hub++)
        for (int i = fans->offsets[hub], count = index_list_length(fans, hub), last = i + count;
             i < last; i++) {
            int corner = fans->indices[i], tip = winder.surface->wings.indices[2 * (size_t)i];
            winder.twins[corner] = count > 16 && index_list_length(fans, tip) < count
                                       ? find_twin(&winder, corner, tip, hub)
                                       : find_twin(&winder, corner, hub, tip);
        }
}

/* Gathers the triangles joined to `first`, winding them as it is wound; returns how many. */
static int gather_piece(const Winder *winder, int first)
{
    const int32_t *points = winder->surface->triangles, *twins = winder->twins;
    int32_t *across = winder->surface->across, *piece = winder->piece;
    int8_t *winding = winder->winding;
    int count = 1;
    piece[0] = first;
    winding[first] = 1;
    for (int done = 0; done < count; done++) {
        int triangle = piece[done];
        for (int corner = 3 * triangle; corner < 3 * triangle + 3; corner++) {
            int twin = twins[corner], other = twin / 3;
            if (across[corner] >= 0 || twin < 0)
                continue;
            across[corner] = other;
            across[twin] = triangle;
            if (winding[other])
                continue;
            bool agrees = points[twin] != points[corner];
            winding[other] = (int8_t)(agrees ? winding[triangle] : -winding[triangle]);
            piece[count++] = other;
        }
    }
    return count;
}

static double volume_toward(const Surface *surface, int triangle, Vec3d inside)
{
    const int32_t *corners = surface->triangles + 3 * (size_t)triangle;
    Vec3d a = vec3d_load(surface->rest, corners[0]);
    Vec3d normal = vec3d_cross(vec3d_sub(vec3d_load(surface->rest, corners[1]), a),
                               vec3d_sub(vec3d_load(surface->rest, corners[2]), a));
    return vec3d_dot(normal, vec3d_sub(inside, a));
}

static void swap(int32_t *a, int32_t *b)
{
    int32_t was = *a;
    *a = *b;
    *b = was;
}

static void survey_triangles(void *data, int begin, int end)
{
    const Winder *winder = data;
    for (int triangle = begin; triangle < end; triangle++)
        winder->volumes[triangle] = volume_toward(winder->surface, triangle, winder->inside);
    memset(winder->surface->across + 3 * (size_t)begin, -1,
           3 * (size_t)(end - begin) * sizeof(int32_t));
}

/* So that each piece, on the whole, faces the point inside. */
static void choose_windings(Surface *surface, Winder *winder, bool flip)
{
    for (int first = 0; first < surface->triangle_count; first++) {
        if (winder->winding[first])
            continue;
        int count = gather_piece(winder, first);
        double volume = 0;
        for (int i = 0; i < count; i++)
            volume += winder->winding[winder->piece[i]] * winder->volumes[winder->piece[i]];
        for (int i = 0; i < count && (volume < 0) != flip; i++)
            winder->winding[winder->piece[i]] *= -1;
    }
}

static void wind_triangles(void *data, int begin, int end)
{
    const Winder *winder = data;
    for (int corner = 3 * begin; corner < 3 * end; corner += 3)
        if (winder->winding[corner / 3] < 0) {
            swap(&winder->surface->triangles[corner + 1], &winder->surface->triangles[corner + 2]);
            swap(&winder->surface->across[corner], &winder->surface->across[corner + 2]);
        }
}

static Vec3d middle_of_faces(const IndexLists *faces, const float *points)
{
    Vec3d sum = vec3d(0, 0, 0);
    for (int face = 0; face < faces->count; face++)
        sum = vec3d_add(sum, vec3d_load(points, index_list(faces, face)[0]));
    return vec3d_scale(sum, 1.0 / faces->count);
}

/* The garment's middle, nudged so that a flat one faces down, or failing that the body. */
static Vec3d point_inside(const StageContext *context, const Surface *surface, const float *body)
{
    Vec3d middle = vec3d_widen(surface->centre);
    Vec3d to_body = vec3d_sub(middle_of_faces(&context->inputs[PORT_BODY]->faces, body), middle);
    Vec3d nudge = vec3d_add_scaled(vec3d(-surface->up.x, -surface->up.y, -surface->up.z),
                                   vec3d_unit_or(to_body, vec3d(0, 0, 0)), 0.5);
    return vec3d_add_scaled(middle, nudge, 0.05 * surface->width);
}

static int compare_indices(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* Returns how many are kept. A few keep their order, and many are sorted, to bound the work. */
static int copy_without_repeats(const int32_t *indices, int count, int32_t *copy)
{
    bool are_many = count > 64;
    if (are_many) {
        indices = memcpy(copy, indices, (size_t)count * sizeof *copy);
        qsort(copy, (size_t)count, sizeof *copy, compare_indices);
    }
    int kept = 0;
    uint64_t seen = 0; /* a bit for each hash */
    for (int i = 0; i < count; i++) {
        int index = indices[i], other = kept - 1;
        uint64_t bit = (uint64_t)1 << ((uint32_t)index * 2654435761U >> 26);
        while (seen & bit && other > 0 && !are_many && copy[other] != index)
            other--;
        if (!(seen & bit) || copy[other] != index)
            copy[kept++] = index;
        seen |= bit;
    }
    return kept;
}

/* Leaves the number of each point's neighbours where their list is to end. */
static void wind_wings(void *data, int begin, int end)
{
    const Winder winder = *(const Winder *)data;
    IndexLists wings = winder.surface->wings;
    for (int point = begin; point < end; point++) {
        int first = 2 * winder.fans.offsets[point], last = 2 * winder.fans.offsets[point + 1];
        for (int wing = first; wing < last; wing += 2)
            if (winder.winding[winder.fans.indices[wing >> 1] / 3] < 0)
                swap(&wings.indices[wing], &wings.indices[wing + 1]);
        wings.offsets[point + 1] = last;
        winder.surface->neighbours.offsets[point + 1] =
            copy_without_repeats(wings.indices + first, last - first, winder.found + first);
    }
}

static void list_neighbours(void *data, int begin, int end)
{
    const Winder *winder = data;
    const IndexLists *neighbours = &winder->surface->neighbours;
    for (int point = begin; point < end; point++)
        memcpy(neighbours->indices + neighbours->offsets[point],
               winder->found + winder->surface->wings.offsets[point],
               (size_t)index_list_length(neighbours, point) * sizeof(int32_t));
}

static bool connect_in(const StageContext *context, bool flip, Arena *passing, Surface *surface,
                       Error *error)
{
    Arena *arena = context->scratch;
    int triangles = surface->triangle_count, points = surface->point_count, corners = 3 * triangles,
        wings;
    if (!stage_count(2.0 * corners, "triangle sides", &wings, error))
        return false;
    surface->across = ARENA_UNFILLED(&surface->setup, int32_t, corners);
    surface->wings = index_lists_unfilled(arena, points, wings);
    surface->neighbours = (IndexLists){.count = points};
    surface->neighbours.offsets = ARENA_ARRAY(arena, int32_t, (size_t)points + 1);
    Winder winder = {surface,
                     index_lists_new(passing, points, corners),
                     .twins = ARENA_UNFILLED(passing, int32_t, corners),
                     .volumes = ARENA_UNFILLED(passing, double, triangles),
                     .piece = ARENA_UNFILLED(passing, int32_t, triangles),
                     .winding = ARENA_ARRAY(passing, int8_t, triangles),
                     .found = ARENA_UNFILLED(passing, int32_t, wings)};
    const float *body =
        floats_at_frame(&context->inputs[PORT_BODY]->points, context->shot->rest_frame, passing);
    if (!arena_ok(arena, error))
        return false;
    list_corners(surface, &winder.fans);
    winder.inside = point_inside(context, surface, body);
    device_parallel_for(context->device, points, find_twins, &winder);
    device_parallel_for(context->device, triangles, survey_triangles, &winder);
    choose_windings(surface, &winder, flip);
    device_parallel_for(context->device, triangles, wind_triangles, &winder);
    device_parallel_for(context->device, points, wind_wings, &winder);
    for (int point = 0; point < points; point++)
        surface->neighbours.offsets[point + 1] += surface->neighbours.offsets[point];
    surface->neighbours.indices =
        ARENA_UNFILLED(arena, int32_t, surface->neighbours.offsets[points]);
    if (!arena_ok(arena, error))
        return false;
    device_parallel_for(context->device, points, list_neighbours, &winder);
    return true;
}

bool surface_connect(const StageContext *context, bool flip, Surface *surface, Error *error)
{
    Arena passing = {.budget = context->scratch->budget};
    bool ok = connect_in(context, flip, &passing, surface, error);
    arena_free(&passing);
    return ok;
}
