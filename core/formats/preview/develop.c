/* Lighting: a key, a fill and the sky, all fixed to the camera, and darkness in the hollows. */
#include "formats/preview/canvas.h"

#define HOLLOW_TAPS 12
#define PATTERN_SIDE 3
#define ENCODING_STEPS 1024

float srgb_from_linear(float linear)
{
    linear = clamp_f(linear, 0, 1);
    return linear <= 0.0031308f ? 12.92f * linear : 1.055f * pow_f(linear, 1 / 2.4f) - 0.055f;
}

static Vec3 normal_of(const Sample *sample)
{
    float x = (float)sample->normal[0] / INT16_MAX, y = (float)sample->normal[1] / INT16_MAX;
    return vec3(x, y, sqrt_f(max_f(1 - x * x - y * y, 0)));
}

static const Sample *middle_sample(const Canvas *canvas, int x, int y)
{
    int samples = canvas->samples;
    return canvas_sample(canvas, x * samples + samples / 2, y * samples + samples / 2);
}

typedef struct {
    int x, y;
} Offset;

/* How much of the sky over a pixel its neighbours leave open. */
static float openness(const Canvas *canvas, int x, int y, const Offset *taps, float reach)
{
    const Sample *own = middle_sample(canvas, x, y);
    if (own->depth == NO_SURFACE)
        return 1;
    Vec3 normal = normal_of(own);
    float covered = 0;
    for (int i = 0; i < HOLLOW_TAPS; i++) {
        const Sample *other = middle_sample(canvas, clamp_i(x + taps[i].x, 0, canvas->width - 1),
                                            clamp_i(y + taps[i].y, 0, canvas->height - 1));
        if (other->depth == NO_SURFACE)
            continue;
        Vec3 to_other = vec3((float)taps[i].x, (float)taps[i].y,
                             (other->depth - own->depth) / (float)canvas->samples);
        float distance = vec3_length(to_other) + 0.01f;
        covered += max_f(vec3_dot(normal, to_other) / distance - 0.15f, 0) *
                   min_f(2 * reach / distance, 1);
    }
    return max_f(1 - 1.9f * covered / HOLLOW_TAPS, 0.15f);
}

/* Neighbouring pixels take turns along one spiral of taps, and are averaged afterwards. */
static void find_hollows(const Canvas *canvas)
{
    enum { TURNS = PATTERN_SIDE * PATTERN_SIDE };
    Offset taps[TURNS][HOLLOW_TAPS];
    float reach = 2 + 0.025f * (float)max_i(canvas->width, canvas->height);
    for (int i = 0; i < TURNS * HOLLOW_TAPS; i++) {
        SinCos_f turn = sincos_turns_f(0.381966f * (float)i);
        float radius = 1.5f + reach * (float)i / (TURNS * HOLLOW_TAPS);
        taps[i % TURNS][i / TURNS] =
            (Offset){(int)(radius * turn.cosine), (int)(radius * turn.sine)};
    }
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x < canvas->width; x++)
            canvas->shade[y * canvas->width + x] = openness(
                canvas, x, y, taps[y % PATTERN_SIDE * PATTERN_SIDE + x % PATTERN_SIDE], reach);
}

static float mean_openness(const Canvas *canvas, int x, int y)
{
    float sum = 0;
    for (int row = y - 1; row <= y + 1; row++)
        for (int column = x - 1; column <= x + 1; column++)
            sum += canvas->shade[clamp_i(row, 0, canvas->height - 1) * canvas->width +
                                 clamp_i(column, 0, canvas->width - 1)];
    return sum / (PATTERN_SIDE * PATTERN_SIDE);
}

static float highlight(Vec3 normal, Vec3 halfway, int squarings)
{
    float strength = max_f(vec3_dot(normal, halfway), 0.5f);
    for (int i = 0; i < squarings; i++)
        strength *= strength;
    return strength;
}

static Vec3 lit_color(const Sample *sample)
{
    const Vec3 key = {-0.48f, -0.62f, 0.62f}, fill = {0.8f, 0.25f, 0.545f};
    const Vec3 key_halfway = {-0.267f, -0.344f, 0.9f}, rim_halfway = {0.62f, 0.3f, 0.725f};
    Vec3 normal = normal_of(sample);
    float gloss = (float)sample->gloss / 255, sky = 0.13f - 0.07f * normal.y;
    Vec3 light = vec3(0.95f * sky, sky, 1.15f * sky);
    light = vec3_add_scaled(light, vec3(0.92f, 0.87f, 0.8f), max_f(vec3_dot(normal, key), 0));
    light = vec3_add_scaled(light, vec3(0.15f, 0.17f, 0.22f), max_f(vec3_dot(normal, fill), 0));
    float shine = gloss * (0.85f * highlight(normal, key_halfway, 5) +
                           0.22f * highlight(normal, rim_halfway, 4));
    Vec3 root = vec3_scale(vec3(sample->color[0], sample->color[1], sample->color[2]), 1.0f / 255);
    return vec3(root.x * root.x * light.x + shine, root.y * root.y * light.y + shine,
                root.z * root.z * light.z + shine);
}

static Vec3 pixel_color(const Canvas *canvas, int x, int y, Vec3 background)
{
    int samples = canvas->samples, covered = 0;
    Vec3 sum = {0};
    for (int row = y * samples; row < (y + 1) * samples; row++)
        for (int column = x * samples; column < (x + 1) * samples; column++) {
            const Sample *sample = canvas_sample(canvas, column, row);
            if (sample->depth == NO_SURFACE)
                continue;
            sum = vec3_add(sum, lit_color(sample));
            covered++;
        }
    Vec3 color = background;
    if (covered)
        color = vec3_lerp(background, vec3_scale(sum, mean_openness(canvas, x, y) / (float)covered),
                          (float)covered / (float)(samples * samples));
    const Veil *veil = &canvas->veil[y * canvas->width + x];
    if (veil->density < 1e-6f)
        return color;
    return vec3_lerp(vec3_scale(veil->color, 1 / veil->density), color, exp_f(-veil->density));
}

/* The table is indexed by square root, which spaces the dark shades finely enough. */
static uint32_t encode(const uint8_t *table, float linear)
{
    return table[(int)(sqrt_f(clamp_f(linear, 0, 1)) * ENCODING_STEPS + 0.5f)];
}

void canvas_develop(const Canvas *canvas, uint32_t *pixels, size_t stride)
{
    const Vec3 background = {0.011f, 0.013f, 0.019f};
    uint8_t table[ENCODING_STEPS + 1];
    for (int i = 0; i <= ENCODING_STEPS; i++) {
        float root = (float)i / ENCODING_STEPS;
        table[i] = (uint8_t)(255 * srgb_from_linear(root * root) + 0.5f);
    }
    find_hollows(canvas);
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x < canvas->width; x++) {
            Vec3 color = pixel_color(canvas, x, y, background);
            pixels[(size_t)y * stride + (size_t)x] =
                encode(table, color.x) << 16 | encode(table, color.y) << 8 | encode(table, color.z);
        }
}
