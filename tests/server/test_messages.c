#include "common/message.h"

#include <criterion/criterion.h>
#include <sys/socket.h>
#include <unistd.h>

static Message sample(void)
{
    Message message = message_new("done");
    blob_set_body(blobs_add(message.blobs, "bytes"), "a\0b", 3);
    blob_set_body(blobs_add(message.blobs, "empty"), NULL, 0);
    Blob *file = blobs_add(message.blobs, "file");
    COPY_TEXT(file->name, "0123");
    file->size = (uint64_t)5 << 32;
    return message;
}

static Channel connect_to(int *peer)
{
    int ends[2];
    cr_assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    *peer = ends[1];
    return channel_open(ends[0]);
}

static size_t encode(const Message *message, uint8_t *wire, size_t room)
{
    int peer = -1;
    Channel channel = connect_to(&peer);
    cr_assert(channel_post(&channel, message));
    ssize_t size = read(peer, wire, room);
    close(peer);
    channel_close(&channel);
    return (size_t)size;
}

static bool decode(const uint8_t *wire, size_t size, Message *message)
{
    int peer = -1;
    Channel channel = connect_to(&peer);
    cr_assert(write(peer, wire, size) == (ssize_t)size);
    close(peer);
    bool ok = channel_listen(&channel, 60, message);
    channel_close(&channel);
    return ok;
}

Test(messages, a_stopped_peer_blocks_neither_end)
{
    int peer = -1;
    Channel one = connect_to(&peer), other = channel_open(peer);
    g_auto(Message) sent = sample();
    g_auto(Message) got = {0};
    g_autofree char *large = g_strnfill(8 << 20, 'x');
    blob_set_body(blobs_add(sent.blobs, "large"), large, 8 << 20);
    cr_assert(channel_post(&one, &sent));
    cr_assert(channel_listen(&other, 0.01, &got) && !got.head);
    while (!got.head)
        cr_assert(channel_listen(&one, 0, &got) && channel_listen(&other, 0, &got));
    cr_expect(g_str_equal(message_text(&got, "large"), large));
    channel_close(&one);
    channel_close(&other);
}

Test(messages, carry_bodies_and_files)
{
    g_auto(Message) sent = sample();
    g_auto(Message) got = {0};
    uint8_t wire[1024];
    cr_assert(decode(wire, encode(&sent, wire, sizeof wire), &got));
    cr_expect(message_is(&got, "done"));
    cr_expect_arr_eq(message_text(&got, "bytes"), "a\0b", 4);
    cr_expect_str_eq(message_text(&got, "empty"), "");
    const Blob *file = blobs_find(got.blobs, "file");
    cr_expect(!file->body && file->size == (uint64_t)5 << 32);
    cr_expect_str_eq(file->name, "0123");
}

/* A worker whose memory is corrupt must not take the daemon with it. */
Test(messages, damage_is_survived)
{
    g_auto(Message) sent = sample();
    g_auto(Message) got = {0};
    uint8_t wire[1024];
    size_t size = encode(&sent, wire, sizeof wire);
    int refused = 0;
    for (size_t i = 0; i < size; i++) {
        cr_expect(!decode(wire, i, &got), "cut at %zu", i);
        wire[i] ^= 0x41;
        refused += !decode(wire, size, &got);
        wire[i] ^= 0x41;
    }
    cr_expect_geq(refused, 2 * (int)sizeof(uint64_t), "damaged sizes should be noticed");
}
