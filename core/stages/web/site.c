/* Starts as a spider does, with one bridge from a random point of the prop to wherever a random
 * direction lands. A plane through the bridge then cuts a section of the gap, which rays map. */
#include "stages/web/site.h"

#include "stages/web/measure.h"
#include "web/segment.h"

enum { DRAW_START, DRAW_BRIDGE, DRAW_ROLL, DRAW_TURN, DRAW_LUCK, DRAW_PROBES, DRAW_AIMED };
enum { PROBES = 16 };

/* Spokes stray from the plane by up to this slope. */
#define ROUGHNESS 0.12f
#define AIMED_SHARE 0.4f
/* A spoke that meets the prop at a smaller sine would lie along it. */
#define LEAST_INCIDENCE 0.12f
/* As a share of the longest spoke. */
#define EDGE_MARGIN 0.01f
#define SWAY_MARGIN 0.06f
/* How far a slack thread leans from its chord beside a pin. */
#define SWAY_SLOPE 0.5f
/* The longest spoke, in bridges: a narrow gap gets a small sheet. */
#define GAP_RANGE 1.5f
/* As a share of the longest spoke: smaller sheets read as specks. */
#define CRANNY 0.25f
/* In longest spokes: how far a site looks about it, and how far it must see to be in the open. */
#define PROBE_RANGE 64
#define OPEN_RANGE 1.5f
/* What a site is worth behind faces: it may be inside the prop, or those may be wound backwards. */
#define WORTH_BEHIND 0.05f
/* And in a cavity, where it would not be seen. */
#define WORTH_ENCLOSED 0.05f

static Cast cast_of(const Survey *survey, Vec3 from, Vec3 direction, float range, const BvhHit *hit)
{
    if (!hit->found)
        return (Cast){.distance = range};
    Vec3 normal = bvh_triangle_normal(hit->triangle, direction);
    float incidence = vec3_dot(normal, direction), distance = hit->distance * range;
    /* Backing along the ray keeps the anchor in sight. */
    float back = survey->lift / max_f(abs_f(incidence), LEAST_INCIDENCE);
    Vec3 position = vec3_add_scaled(from, direction, distance - back);
    bool is_anchor = abs_f(incidence) > LEAST_INCIDENCE && distance > 4 * back &&
                     region_holds(survey->region, position);
    return (Cast){true, is_anchor, survey_is_outside(survey, hit->triangle.index, incidence < 0),
                  position, distance};
}

Cast site_cast(const Survey *survey, Vec3 from, Vec3 direction, float range)
{
    BvhHit hit =
        survey->rays->first_hit(survey->prop, from, vec3_add_scaled(from, direction, range));
    return cast_of(survey, from, direction, range, &hit);
}

/* Of up to SITE_RAYS directions. */
static void cast_all(const Survey *survey, Vec3 from, const Vec3 *directions, int count,
                     float range, Cast *casts)
{
    Vec3 ends[SITE_RAYS] = {0};
    BvhHit hits[SITE_RAYS];
    for (int i = 0; i < count; i++)
        ends[i] = vec3_add_scaled(from, directions[i], range);
    survey->rays->first_hits(survey->prop, from, ends, count, hits);
    for (int i = 0; i < count; i++)
        casts[i] = cast_of(survey, from, directions[i], range, hits + i);
}

/* A random plane seldom follows a thin frame round. One through three places on it does. */
static bool is_aimed(const Survey *survey, uint32_t key)
{
    return (survey->as_set < 1 || !survey->area.count) &&
           random_unit(key, DRAW_AIMED) < AIMED_SHARE;
}

static Vec3 aim_at_prop(const Survey *survey, uint32_t key, Vec3 from, Vec3 otherwise)
{
    Vec3 side = otherwise;
    return vec3_unit_or(vec3_sub(survey_foothold(survey, key, &side).position, from), otherwise);
}

/* Sets the hub, the normal and the range, and gives the bridge's direction and where it lands. */
static Cast throw_bridge(const Survey *survey, uint32_t key, Site *site, Vec3 *along)
{
    *along = survey_direction(survey, key, DRAW_BRIDGE);
    Foothold start = survey_foothold(survey, random_key(key, DRAW_START), along);
    if (!start.is_found)
        return (Cast){0};
    Vec3 within = survey_direction(survey, key, DRAW_ROLL);
    if (is_aimed(survey, key)) {
        *along = aim_at_prop(survey, random_key(key, DRAW_BRIDGE), start.position, *along);
        within = aim_at_prop(survey, random_key(key, DRAW_ROLL), start.position, within);
    }
    Cast far = site_cast(survey, start.position, *along, 2 * survey->radius);
    site->hub = vec3_lerp(start.position, far.position, 0.5f);
    site->normal = vec3_unit_or(vec3_cross(*along, within), start.normal);
    site->range = min_f(GAP_RANGE * far.distance, survey->radius);
    return far;
}

bool anchor_is_snug(const Survey *survey, Vec3 anchor, Vec3 towards)
{
    Vec3 down = shot_down(survey->shot), along = vec3_unit_or(vec3_sub(towards, anchor), down);
    Vec3 ends[FAN_RAYS];
    float length = EDGE_MARGIN * survey->radius;
    for (int i = 0; i < FAN_RAYS; i++)
        ends[i] = vec3_add_scaled(
            anchor, vec3_unit_or(vec3_add_scaled(along, down, 0.4f * (float)(i + 1)), down),
            length);
    return survey->rays->deepest_cut(survey->prop, anchor, ends) * length <= survey->lift;
}

bool anchor_can_sway(const Survey *survey, Vec3 anchor, Vec3 towards)
{
    Vec3 along = vec3_unit_or(vec3_sub(towards, anchor), shot_down(survey->shot));
    Vec3 side = shot_from_y(survey->shot, vec3_perpendicular(shot_to_y(survey->shot, along)));
    float length = SWAY_MARGIN * survey->radius;
    for (int fan = 0; fan < 2; fan++) {
        Vec3 ends[FAN_RAYS];
        for (int i = 0; i < FAN_RAYS; i++) {
            SinCos_f turn = sincos_turns_f(((float)i + 0.5f * (float)fan) / FAN_RAYS);
            Vec3 out =
                vec3_add_scaled(vec3_scale(side, turn.cosine), vec3_cross(along, side), turn.sine);
            ends[i] = vec3_add_scaled(anchor, vec3_add_scaled(along, out, SWAY_SLOPE), length);
        }
        if (survey->rays->deepest_cut(survey->prop, anchor, ends) * length > survey->lift)
            return false;
    }
    return true;
}

bool foothold_is_level(const Survey *survey, Foothold foothold, float margin, float fall)
{
    Vec3 across =
        shot_from_y(survey->shot, vec3_perpendicular(shot_to_y(survey->shot, foothold.normal)));
    for (int side = 0; side < 4; side++) {
        across = vec3_cross(foothold.normal, across);
        Vec3 beside = vec3_add_scaled(foothold.position, across, margin);
        if (!survey->rays->any_hit(survey->prop, vec3_add_scaled(beside, foothold.normal, margin),
                                   vec3_add_scaled(beside, foothold.normal, -survey->lift - fall)))
            return false;
    }
    return true;
}

/* With fewer than all the rays, it is a first look that only finds the middle. */
static void cast_spokes(const Survey *survey, uint32_t key, Vec3 along, uint32_t rays, Site *site)
{
    Vec3 across = vec3_cross(site->normal, along);
    float roughness = is_aimed(survey, key) ? ROUGHNESS / 6 : ROUGHNESS;
    Vec3 directions[SITE_RAYS];
    for (uint32_t ray = 0; ray < rays; ray++) {
        uint32_t own = random_key(random_key(key, DRAW_TURN), ray);
        SinCos_f turn = sincos_turns_f(((float)ray + 0.4f * random_signed(own, 0)) / (float)rays);
        Vec3 direction = vec3_add_scaled(vec3_scale(along, turn.cosine), across, turn.sine);
        direction = vec3_add_scaled(direction, site->normal, roughness * random_signed(own, 1));
        directions[ray] = vec3_unit_or(direction, along);
    }
    Cast spokes[SITE_RAYS];
    cast_all(survey, site->hub, directions, (int)rays, site->range, spokes);
    site->anchor_count = 0;
    for (const Cast *spoke = spokes; spoke < spokes + rays; spoke++)
        if (spoke->is_anchor &&
            (rays < SITE_RAYS || anchor_is_snug(survey, spoke->position, site->hub)))
            site->anchors[site->anchor_count++] = spoke->position;
}

/* The area between neighbouring spokes, and its middle. */
static float sheet_area(const Site *site, Vec3 *middle)
{
    float total = 0;
    Vec3 moment = vec3(0, 0, 0);
    for (int i = 0; i < site->anchor_count; i++) {
        Vec3 a = vec3_sub(site->anchors[i], site->hub);
        Vec3 b = vec3_sub(site->anchors[(i + 1) % site->anchor_count], site->hub);
        float area = max_f(vec3_dot(vec3_cross(a, b), site->normal), 0) / 2;
        total += area;
        moment = vec3_add_scaled(moment, vec3_add(a, b), area / 3);
    }
    *middle = vec3_add_scaled(site->hub, moment, 1 / max_f(total, 1e-30f));
    return total;
}

static bool is_in_sight(const Survey *survey, Vec3 from, Vec3 to)
{
    return !survey->rays->any_hit(survey->prop, from, to);
}

float site_openness(const Survey *survey, uint32_t key, Vec3 place)
{
    Vec3 directions[PROBES];
    Cast casts[PROBES];
    for (uint32_t probe = 0; probe < PROBES; probe++)
        directions[probe] = survey_direction(survey, random_key(key, DRAW_PROBES), probe);
    cast_all(survey, place, directions, PROBES, PROBE_RANGE * survey->radius, casts);
    int backs = 0, open = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        Cast seen = casts[probe];
        backs += seen.hit && !seen.is_front;
        open += !seen.hit || (seen.is_front && seen.distance > OPEN_RANGE * survey->radius);
    }
    if (backs > PROBES / 8)
        return WORTH_BEHIND * (float)open / PROBES;
    return lerp_f(WORTH_ENCLOSED, 1, min_f(4.0f * (float)open / PROBES, 1));
}

/* A sheet that hugs a surface is worth little. One with the prop well behind it gets a guy. */
static float weigh_depth(const Survey *survey, Site *site)
{
    Cast sides[2] = {site_cast(survey, site->hub, site->normal, survey->radius),
                     site_cast(survey, site->hub, vec3_negate(site->normal), survey->radius)};
    Cast nearer = sides[sides[1].distance < sides[0].distance];
    site->has_guy = nearer.is_anchor && anchor_is_snug(survey, nearer.position, site->hub) &&
                    nearer.distance < 2 * site->radius;
    site->guy = nearer.position;
    return min_f(nearer.distance / (0.6f * site->radius), 1);
}

Site site_try(const Survey *survey, uint32_t key)
{
    Site site = {0};
    Vec3 along, middle;
    Cast landing = throw_bridge(survey, key, &site, &along);
    if (!landing.is_anchor || !landing.is_front)
        return site;
    cast_spokes(survey, key, along, SITE_RAYS / 2, &site);
    if (sheet_area(&site, &middle) <= 0 || !is_in_sight(survey, site.hub, middle))
        return site;
    site.hub = middle;
    cast_spokes(survey, key, along, SITE_RAYS, &site);
    site.radius = sqrt_f(sheet_area(&site, &middle) / PI_F);
    if (site.anchor_count < 6 || site.radius < 20 * survey->lift)
        return site;
    /* A corner surrounds a sheet, where the foot of a wall holds only half of it. */
    float surrounded = (float)site.anchor_count / SITE_RAYS;
    float size = site.radius / survey->radius;
    site.score = lerp_f(size, sqrt_f(size) * surrounded, survey->as_set) * min_f(size / CRANNY, 1) *
                 weigh_depth(survey, &site) * site_openness(survey, key, site.hub) *
                 lerp_f(0.6f, 1, random_unit(key, DRAW_LUCK));
    return site;
}
