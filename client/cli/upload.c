#include "client/cli/upload.h"

#include "client/cli/libraries.h"

#define SHA256_BYTES 32

static Status upload(void *service, GBytes *content, char id[ASSET_ID_SIZE])
{
    Bytes bytes = {0};
    uint8_t digest[SHA256_BYTES];
    bytes.data = g_bytes_get_data(content, &bytes.size);
    network.gnutls_hash_fast(GNUTLS_DIG_SHA256, bytes.data, bytes.size, digest);
    for (size_t i = 0; i < SHA256_BYTES; i++)
        snprintf(id + 2 * i, 3, "%02x", digest[i]);

    g_autofree char *path = g_strconcat("/v1/assets/", id, NULL);
    Call probe = {.method = "HEAD", .path = path, .may_be_missing = true};
    Status status = service_call(service, &probe);
    g_string_free(probe.reply, true);
    if (status || probe.status != 404)
        return status;
    return service_json(service,
                        (Call){.method = "POST",
                               .path = "/v1/assets",
                               .body = bytes,
                               .content_type = "application/octet-stream"},
                        NULL);
}

AssetSink upload_sink(Service *service)
{
    return (AssetSink){upload, service};
}
