#include "stages/web/plan.h"

/* How far a guy draws the hub towards its anchor. */
#define GUY_PULL 0.25f
/* A funnel's throat, as shares of the way out to each anchor and back to the guy's. */
#define THROAT_WIDTH 0.24f
#define THROAT_DEPTH 0.3f
/* Of its score: a plain sheet stands in only where no funnel can be had. */
#define PLAIN_FUNNEL 0.05f

/* As a share of the longest spoke. */
#define RIDGE_MARGIN 0.002f
enum { FEWEST_ANCHORS = 4 };

static const int most_spokes[] = {[PRESET_NONE] = 10, [PRESET_FRESH] = 16,  [PRESET_ATTIC] = 8,
                                  [PRESET_CRYPT] = 8, [PRESET_FUNNEL] = 12, [PRESET_ORB] = 6};

/* With room for its points to be rounded. */
static bool is_clear(const Survey *survey, Vec3 a, Vec3 b)
{
    Vec3 along = vec3_unit_or(vec3_sub(b, a), shot_up(survey->shot));
    Vec3 side = shot_from_y(survey->shot, vec3_perpendicular(shot_to_y(survey->shot, along)));
    for (int turn = 0; turn < 4; turn++) {
        side = vec3_cross(along, side);
        if (survey->rays->any_hit(survey->prop,
                                  vec3_add_scaled(vec3_lerp(a, b, 0.02f), side, survey->lift),
                                  vec3_add_scaled(vec3_lerp(a, b, 0.98f), side, survey->lift)))
            return false;
    }
    return !survey->rays->any_hit(survey->prop, a, b);
}

/* A thread that sags would cut a facet's ridge right beside its pin, where it is too short to be
 * held clear. */
static bool is_sound(const Survey *survey, const Site *site, Vec3 anchor, bool sways)
{
    Foothold foothold = survey_nearest(survey, anchor, 20 * survey->lift);
    return foothold.is_found && is_clear(survey, site->hub, anchor) &&
           (!sways || anchor_can_sway(survey, anchor, site->hub)) &&
           foothold_is_level(survey, foothold, RIDGE_MARGIN * survey->radius, survey->lift / 2);
}

/* On a surface that is all ridges, they stay. */
static void drop_unsound_anchors(const Survey *survey, Site *site, bool sways)
{
    Site kept = *site;
    kept.anchor_count = 0;
    for (int i = 0; i < site->anchor_count; i++)
        if (is_sound(survey, site, site->anchors[i], sways))
            kept.anchors[kept.anchor_count++] = site->anchors[i];
    kept.has_guy = site->has_guy && is_sound(survey, site, site->guy, sways);
    *site = kept.anchor_count >= FEWEST_ANCHORS ? kept : *site;
}

/* Drops the anchors that add least to the sheet, which leaves those in its far corners. */
static void thin_anchors(Site *site, int wanted)
{
    for (; site->anchor_count > wanted; site->anchor_count--) {
        int count = site->anchor_count, idlest = 0;
        float least = INFINITY;
        for (int i = 0; i < count; i++) {
            float gap = vec3_distance(site->anchors[(i + count - 1) % count],
                                      site->anchors[(i + 1) % count]);
            float worth = gap * vec3_distance(site->anchors[i], site->hub);
            idlest = worth < least ? i : idlest;
            least = min_f(least, worth);
        }
        for (int i = idlest; i + 1 < count; i++)
            site->anchors[i] = site->anchors[i + 1];
    }
}

static bool can_join(const Survey *survey, Vec3 a, Vec3 b)
{
    return is_clear(survey, a, b) && vec3_distance(a, b) <= survey->radius;
}

static void draw_hub_to_guy(const Survey *survey, Site *site)
{
    Vec3 hub = vec3_lerp(site->hub, site->guy, GUY_PULL);
    for (int i = 0; i < site->anchor_count; i++)
        if (!can_join(survey, hub, site->anchors[i]))
            return;
    site->hub = hub;
}

static void add_spokes(const Site *site, Plan *plan)
{
    int count = site->anchor_count, pairs = (count + 1) / 2, hub = -1;
    for (int i = 0; i < pairs; i++) {
        plan_add(plan, site->anchors[i]);
        if (hub < 0)
            hub = plan_add(plan, site->hub);
        else
            plan_pass(plan, hub);
        plan_add(plan, i + pairs < count ? site->anchors[i + pairs] : site->guy);
        plan_end_curve(plan);
    }
}

/* Each spoke runs in to a ring, and from there back to the guy's anchor. */
static bool add_funnel(const Survey *survey, const Site *site, Plan *plan)
{
    int count = site->anchor_count, ring[SITE_RAYS];
    Vec3 centre = vec3_lerp(site->hub, site->guy, THROAT_DEPTH), throat[SITE_RAYS];
    for (int i = 0; i < count; i++) {
        Vec3 outwards = vec3_unit_or(vec3_sub(site->anchors[i], site->hub), site->normal);
        throat[i] = vec3_add_scaled(centre, outwards, THROAT_WIDTH * site->radius);
    }
    for (int i = 0; i < count; i++)
        if (!can_join(survey, throat[i], site->anchors[i]) ||
            !can_join(survey, throat[i], site->guy) ||
            !can_join(survey, throat[i], throat[(i + 1) % count]))
            return false;
    for (int i = 0; i < count; i++) {
        plan_add(plan, site->anchors[i]);
        ring[i] = plan_add(plan, throat[i]);
        plan_add(plan, site->guy);
        plan_end_curve(plan);
    }
    for (int i = 0; i <= count && count; i++)
        plan_pass(plan, ring[i % count]);
    plan_end_curve(plan);
    return true;
}

static bool is_open_edge(const Survey *survey, Vec3 a, Vec3 b)
{
    return is_clear(survey, a, b) && anchor_is_snug(survey, a, b) && anchor_is_snug(survey, b, a) &&

           !survey->rays->closest(survey->prop, vec3_lerp(a, b, 0.5f), 0.05f * vec3_distance(a, b))
                .found;
}

static void add_edges(const Survey *survey, const Site *site, Plan *plan)
{
    for (int i = 0; i < site->anchor_count; i++) {
        Vec3 a = site->anchors[i], b = site->anchors[(i + 1) % site->anchor_count];
        if (is_open_edge(survey, a, b)) {
            plan_add(plan, a);
            plan_add(plan, b);
            plan_end_curve(plan);
        }
    }
}

void plan_sheet(const Survey *survey, uint32_t key, Preset preset, Plan *plan)
{
    Site site = site_try(survey, key);
    plan_clear(plan);
    if (site.score == 0)
        return;
    plan->score = site.score;
    plan->hub = site.hub;
    plan->normal = site.normal;
    plan->radius = site.radius;
    if (preset == PRESET_ORB) {
        /* Orbs are large, and stand upright. */
        float lean = vec3_dot(site.normal, shot_up(survey->shot));
        plan->score *= max_f(1 - 3 * lean * lean, 0.05f) * site.radius / survey->radius;
    }
    if (plan->is_draft && (preset != PRESET_FUNNEL || !site.has_guy)) {
        plan->score *= preset == PRESET_FUNNEL ? PLAIN_FUNNEL : 1;
        return;
    }
    bool is_taut = preset == PRESET_FRESH || preset == PRESET_FUNNEL || preset == PRESET_ORB;
    drop_unsound_anchors(survey, &site, !is_taut);
    site.has_guy = site.has_guy && preset != PRESET_FRESH && preset != PRESET_ORB;
    thin_anchors(&site, min_i(site.anchor_count + site.has_guy, most_spokes[preset]) / 2 * 2 -
                            site.has_guy);
    if (preset != PRESET_FUNNEL || !site.has_guy || !add_funnel(survey, &site, plan)) {
        plan->score *= preset == PRESET_FUNNEL ? PLAIN_FUNNEL : 1;
        if (plan->is_draft)
            return;
        if (site.has_guy)
            draw_hub_to_guy(survey, &site);
        add_spokes(&site, plan);
    }
    if (!plan->is_draft)
        add_edges(survey, &site, plan);
}
