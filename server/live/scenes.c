#include "live/scenes.h"

#include "http/lane.h"
#include "queue/metrics.h"

struct Scenes {
    Options options; /* as a scene's worker has them */
    Store *store;
    DeviceFaults *faults;
    atomic_bool is_stopping;
    pthread_mutex_t lock;
    GPtrArray *all;
};

Scenes *scenes_new(const Options *options, Store *store, DeviceFaults *faults)
{
    Scenes *scenes = g_new(Scenes, 1);
    *scenes =
        (Scenes){*options, store, faults, false, PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new()};
    scenes->options.max_job_bytes = MIN(options->max_live_bytes, options->max_job_bytes);
    return scenes;
}

static bool has_room(const Scenes *scenes, const Caller *caller, Problem *problem)
{
    int open = 0, owned = 0;
    for (guint i = 0; i < scenes->all->len; i++) {
        const LiveScene *scene = scenes->all->pdata[i];
        open += scene->state == SCENE_OPEN;
        owned += scene->state == SCENE_OPEN && g_str_equal(scene->owner.owner, caller->owner);
    }
    if (open >= scenes->options.max_live_scenes)
        return problem_set(problem, 429, "this daemon is at its limit of %d live scenes", open);
    return owned < scenes->options.max_live_scenes_each ||
           problem_set(problem, 429, "you are at the limit of %d live scenes; close one", owned);
}

LiveScene *scenes_add(Scenes *scenes, const Caller *caller, Problem *problem)
{
    LOCKED(&scenes->lock);
    if (!has_room(scenes, caller, problem))
        return NULL;
    LiveScene *scene = g_new(LiveScene, 1);
    *scene = (LiveScene){.owner = *caller,
                         .scenes = scenes,
                         .store = scenes->store,
                         .faults = scenes->faults,
                         .is_stopping = &scenes->is_stopping,
                         .lane = lane_new("scene", 1),
                         .process = {&scenes->options, store_folder(scenes->store),
                                     "ropewalk-scene", .is_lean = true},
                         .device = "cpu",
                         .users = 1};
    id_new(scene->id);
    g_ptr_array_add(scenes->all, scene);
    metrics_add(METRIC_SCENES, 1);
    return scene;
}

bool scene_refuse_unknown(const char *id, Problem *problem)
{
    return problem_set(
        problem, 404,
        "this daemon has no live scene \"%s\"; if it was idle for long or the daemon "
        "was restarted, open it again",
        id);
}

LiveScene *scenes_use(Scenes *scenes, const Caller *caller, const char *id, Problem *problem)
{
    LOCKED(&scenes->lock);
    for (guint i = 0; i < scenes->all->len; i++) {
        LiveScene *scene = scenes->all->pdata[i];
        if (g_str_equal(scene->id, id) && scene->state != SCENE_CLOSED &&
            (caller->is_admin || g_str_equal(scene->owner.owner, caller->owner))) {
            scene->users++;
            return scene;
        }
    }
    scene_refuse_unknown(id, problem);
    return NULL;
}

void scene_retain(LiveScene *scene)
{
    LOCKED(&scene->scenes->lock);
    scene->users++;
}

void scene_release(LiveScene *scene)
{
    LOCKED(&scene->scenes->lock);
    scene->users--;
    scene->last_used = clock_now();
}

void scene_end(LiveScene *scene, SceneState state)
{
    SceneState was = SCENE_OPEN;
    if (atomic_compare_exchange_strong(&scene->state, &was, state))
        metrics_add(METRIC_SCENES, -1);
    else if (state == SCENE_CLOSED)
        scene->state = state;
}

/* If the store is away, the holds lapse. */
void scene_vacate(LiveScene *scene)
{
    Problem ignored;
    process_stop(&scene->process);
    if (atomic_exchange(&scene->has_holds, false))
        store_let_go(scene->store, scene->id, &ignored);
}

static void scene_free(LiveScene *scene)
{
    lane_free(scene->lane);
    process_stop(&scene->process);
    g_free(scene);
}

static LiveScene *take_spent(Scenes *scenes)
{
    LOCKED(&scenes->lock);
    double idle_since = clock_now() - scenes->options.live_idle_seconds;
    for (guint i = 0; i < scenes->all->len; i++) {
        const LiveScene *scene = scenes->all->pdata[i];
        if (!scene->users && (scene->state == SCENE_CLOSED || scene->last_used < idle_since))
            return g_ptr_array_steal_index_fast(scenes->all, i);
    }
    return NULL;
}

/* An idle scene's holds are left to lapse, since its client may yet come back. */
void scenes_expire(Scenes *scenes)
{
    for (LiveScene *scene = NULL; (scene = take_spent(scenes));) {
        if (scene->state == SCENE_OPEN) {
            metrics_add(METRIC_SCENES_EXPIRED, 1);
            LOG(LOG_INFO, "scene_expired", {"scene", scene->id});
        }
        scene_end(scene, SCENE_CLOSED);
        scene_free(scene);
    }
}

static cJSON *list_holders(Scenes *scenes)
{
    LOCKED(&scenes->lock);
    cJSON *ids = cJSON_CreateArray();
    for (guint i = 0; i < scenes->all->len; i++) {
        const LiveScene *scene = scenes->all->pdata[i];
        if (scene->has_holds)
            json_append(ids, cJSON_CreateString(scene->id));
    }
    return ids;
}

void scenes_renew_holds(Scenes *scenes)
{
    g_autoptr(cJSON) ids = list_holders(scenes);
    g_autofree char *text = cJSON_PrintUnformatted(ids);
    Problem problem;
    if (ids->child && !store_renew_holds(scenes->store, text, &problem))
        LOG(LOG_ERROR, "holds_not_renewed", {"detail", problem.error.message});
}

void scenes_abort(Scenes *scenes)
{
    scenes->is_stopping = true;
}

void scenes_free(Scenes *scenes)
{
    for (guint i = 0; i < scenes->all->len; i++)
        scene_free(scenes->all->pdata[i]);
    g_ptr_array_unref(scenes->all);
    g_free(scenes);
}
