#include "stages/petticoat/room.h"

bool room_is_given(const Geometry *garment)
{
    return geometry_attribute(garment, DOMAIN_POINT, "radius") &&
           geometry_attribute(garment, DOMAIN_POINT, "inward");
}

/* Those that are made frame by frame come from petticoat.pack. */
static bool check_inward(const StageContext *context, const Array *inward, Error *error)
{
    const float *values = inward->data;
    size_t count = values ? array_sample_size(inward) * (size_t)array_sample_count(inward) : 0;
    int too_long = 0;
    for (size_t i = 0; i < count; i++)
        too_long |= abs_f(values[i]) > 1.001f;
    return !too_long ||
           stage_refuse_input(context, PORT_GARMENT, error, "`inward` must hold unit vectors");
}

static bool open_feeds(const StageContext *context, Room *room, Error *error)
{
    const Array *radius = geometry_attribute(context->inputs[PORT_GARMENT], DOMAIN_POINT, "radius");
    const Array *inward = geometry_attribute(context->inputs[PORT_GARMENT], DOMAIN_POINT, "inward");
    room->given_radius = feed_new(context->device, context->scratch, radius, VALUE_FLOAT, 1);
    room->given_inward = feed_new(context->device, context->scratch, inward, VALUE_FLOAT, 1);
    return arena_ok(context->scratch, error) && check_inward(context, inward, error);
}

static bool open_packer(const StageContext *context, const Slopes *slopes, Room *room, Error *error)
{
    room->packer = ARENA_NEW(context->scratch, Packer);
    room->packed_inward = ARENA_ARRAY(context->scratch, Buffer *, room->radii.slot_count);
    if (!arena_ok(context->scratch, error))
        return false;
    for (int slot = 0; slot < room->radii.slot_count; slot++)
        room->packed_inward[slot] = outfit_rows(room->outfit, 3);
    PackSettings settings = {
        .clearance = NAN, .max_radius = NAN, .smoothing = PARAM_UNSET, .clamp = true};
    pack_settings_complete(&settings, &room->outfit->surface);
    return packer_open(context, room->outfit, slopes, &settings, room->packer, error);
}

bool room_open(const StageContext *context, Outfit *outfit, const Slopes *slopes, int steadiness,
               int whole_frames, Room *room, Error *error)
{
    *room = (Room){outfit, time_filter_new(context, outfit, steadiness, whole_frames)};
    room->steady = outfit_rows(outfit, 1);
    return room_is_given(context->inputs[PORT_GARMENT]) ? open_feeds(context, room, error)
                                                        : open_packer(context, slopes, room, error);
}

Room room_twin(const Room *room, Outfit *outfit, Arena *arena)
{
    Room twin = *room;
    twin.radii.outfit = twin.outfit = outfit;
    twin.given_inward = feed_twin(&room->given_inward, outfit->device, arena);
    twin.steady = outfit_rows(outfit, 1);
    return twin;
}

static void load(Room *room, double frame)
{
    if (!time_filter_claim(&room->radii, frame))
        return;
    Buffer *radius = room->packer ? room->steady : feed_frame(&room->given_radius, frame);
    if (room->packer)
        packer_pack(room->packer, frame, 0, radius,
                    room->packed_inward[time_filter_slot(&room->radii, frame)]);
    device_copy(room->outfit->device, room->radii.values,
                (size_t)time_filter_offset(&room->radii, frame) * sizeof(float), radius, 0,
                (size_t)room->outfit->surface.point_count * sizeof(float));
}

static void load_window(Room *room, const TimeFilter *filter, double frame)
{
    for (int near = time_filter_first(filter, frame); near <= time_filter_last(filter, frame);
         near++)
        load(room, near);
    load(room, frame);
}

void room_load(Room *room, double frame)
{
    load_window(room, &room->radii, frame);
}

static Buffer *filter_radii(Room *room, const TimeFilter *filter, double frame)
{
    const Surface *surface = &room->outfit->surface;
    load_window(room, filter, frame);
    time_filter_apply(filter, frame, closed_depth(surface), most_radius(surface), room->steady);
    return room->packer ? room->packed_inward[time_filter_slot(filter, frame)]
                        : feed_frame(&room->given_inward, frame);
}

Buffer *room_at(Room *room, double frame)
{
    return filter_radii(room, &room->radii, frame);
}

Buffer *room_at_rest(Room *room)
{
    TimeFilter unfiltered = room->radii;
    unfiltered.half_width = 0;
    return filter_radii(room, &unfiltered, unfiltered.shot->rest_frame);
}
