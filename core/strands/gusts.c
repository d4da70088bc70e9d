/* Turbulence, as a sum of travelling waves over three octaves with Kolmogorov's spectrum. The wind
 * carries the pattern along, and each wave also turns over at its own rate. */
#include "lib/random.h"
#include "strands/solver.h"
#include "strands_fields_kernels.h"

#define GUST_OCTAVES 3
#define GUST_STREAM 0x67757374U

static Vec3d random_axis(const Shot *shot, uint32_t key)
{
    Vec3 drawn = random_direction(key);
    double axis[3] = {drawn.x, drawn.y, drawn.z};
    up_axis_from_y(shot->up, axis);
    return vec3d(axis[0], axis[1], axis[2]);
}

/* Phases are summed frame by frame, so that keyed speeds change the motion and never jump it. */
static void advance_waves(Strands *strands, double speed, double frame)
{
    const StrandSettings *settings = &strands->settings;
    double wind[3] = {0}, energy = 0;
    if (settings->wind.values)
        track_vector(&settings->wind, frame, wind);
    for (int i = 0; i < GUST_WAVES; i++) {
        uint32_t key = random_key(random_key(settings->shot->seed, GUST_STREAM), (uint32_t)i);
        double shortness = pow_d(2, (double)GUST_OCTAVES * i / GUST_WAVES);
        double weight = pow_d(shortness, -1.0 / 3), frequency = shortness / settings->gust_size;
        Vec3d heading = random_axis(settings->shot, random_key(key, 0));
        Vec3d across = vec3d_cross(heading, random_axis(settings->shot, random_key(key, 1)));
        double rate =
            frequency * (speed * weight / 2 - vec3d_dot(heading, vec3d(wind[0], wind[1], wind[2])));
        GustWave *wave = &strands->waves[i];
        if (strands->frame == settings->frame)
            wave->phase = random_unit(key, 2);
        wave->phase += rate / settings->shot->fps;
        wave->phase -= floor(wave->phase);
        wave->frequency = vec3d_scale(heading, frequency);
        wave->amplitude = vec3d_scale(vec3d_unit_or(across, vec3d(0, 0, 0)), weight);
        energy += weight * weight / 2;
    }
    for (int i = 0; i < GUST_WAVES; i++)
        strands->waves[i].amplitude =
            vec3d_scale(strands->waves[i].amplitude, speed * settings->drag / sqrt(energy));
}

static bool blow(Strands *strands)
{
    if (!strands->settings.turbulence.values)
        return false;
    double frame = strands->frame + 0.5, speed = track_number(&strands->settings.turbulence, frame);
    advance_waves(strands, speed, frame);
    if (speed == 0)
        return false;
    device_upload(strands->device, strands->buffers.waves);
    launch_strand_gusts(strands->device, strands->layout.slot_count / strands->layout.lanes,
                        strands->buffers.waves, strands->nodes.buffer, strands->buffers.field);
    return true;
}

static void push(Strands *strands, const float *pushes, bool adds)
{
    Device *device = strands->device;
    SolverBuffers *buffers = &strands->buffers;
    int slots = strands->layout.slot_count;
    if (buffers->pushes) {
        device_feed(device, buffers->pushes, pushes);
    } else {
        buffers->pushes =
            device_input(device, pushes, (size_t)strands->given.point_count * sizeof(Vec3));
        buffers->slot_nodes =
            device_input(device, strands->layout.slot_nodes, (size_t)slots * sizeof(int32_t));
    }
    launch_strand_push(device, slots, adds, buffers->slot_nodes, buffers->pushes, buffers->field);
}

bool solver_set_field(Strands *strands, const float *pushes)
{
    bool blows = blow(strands);
    if (pushes)
        push(strands, pushes, blows);
    return blows || pushes;
}
