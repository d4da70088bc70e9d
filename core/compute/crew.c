#include "compute/crew.h"

#include "compute/device_state.h"

#include <stdatomic.h>

int crew_size(const Device *device)
{
    int threads = device_thread_count(device);
    return device->opencl || threads > MOST_HANDS ? 1 : threads;
}

Crew crew_new(Device *device, Arena *arena)
{
    Crew crew = {crew_size(device), {device}};
    Device *others = ARENA_ARRAY(arena, Device, crew.size - 1);
    for (int hand = 1; others && hand < crew.size; hand++) {
        Device *own = crew.hands[hand] = &others[hand - 1];
        own->info = device->info;
        own->options = device->options;
        own->pool = device->pool;
        own->use_avx2 = device->use_avx2;
        own->set = device->set;
        own->traffic = &own->uncounted;
        own->leader = device;
    }
    return crew;
}

typedef struct {
    CrewTask *task;
    void *data;
    atomic_int next;
    atomic_int end; /* lowered to a piece that fails */
} Deal;

static void take_pieces(void *data, int begin, int end)
{
    Deal *deal = data;
    for (int hand = begin; hand < end; hand++)
        for (int piece; (piece = atomic_fetch_add(&deal->next, 1)) < atomic_load(&deal->end);)
            if (!deal->task(deal->data, hand, piece))
                for (int seen = atomic_load(&deal->end); piece < seen;)
                    atomic_compare_exchange_weak(&deal->end, &seen, piece);
}

/* The hands' seconds passed alongside the leader's, so they are not added. */
static void collect_traffic(DeviceTraffic *total, DeviceTraffic *own)
{
    total->launches += own->launches;
    total->narrow_launches += own->narrow_launches;
    total->waits += own->waits;
    total->bytes_uploaded += own->bytes_uploaded;
    total->bytes_downloaded += own->bytes_downloaded;
    if (own->launches &&
        (!total->narrowest_kernel || own->narrowest_items < total->narrowest_items)) {
        total->narrowest_items = own->narrowest_items;
        total->narrowest_kernel = own->narrowest_kernel;
    }
    *own = (DeviceTraffic){0};
}

int crew_deal(const Crew *crew, int first, int end, CrewTask *task, void *data)
{
    Deal deal = {task, data, first, end};
    for (int hand = 0; hand < crew->size; hand++)
        crew->hands[hand]->works_alone = true;
    thread_pool_run(crew->hands[0]->pool, crew->size, take_pieces, &deal);
    for (int hand = 0; hand < crew->size; hand++) {
        crew->hands[hand]->works_alone = false;
        device_always(crew->hands[hand]);
        if (hand > 0)
            collect_traffic(crew->hands[0]->traffic, crew->hands[hand]->traffic);
    }
    return atomic_load(&deal.end);
}

bool crew_is_at_work(const Device *hand)
{
    return hand->works_alone;
}

const Device *crew_leader(const Device *hand)
{
    return hand->leader ? hand->leader : hand;
}
