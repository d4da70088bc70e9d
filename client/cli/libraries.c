#include "client/cli/libraries.h"

#include <dlfcn.h>

struct Network network;

Status network_load(void)
{
    bool ok = dlopen(CURL_LIBRARY, RTLD_LAZY | RTLD_GLOBAL) &&
              dlopen("libgnutls.so.30", RTLD_LAZY | RTLD_GLOBAL);
#define FIND(name) ok = ok && (network.name = dlsym(RTLD_DEFAULT, #name));
    NETWORK_FUNCTIONS(FIND)
    return ok ? STATUS_OK : fail(STATUS_UNAVAILABLE, "%s", dlerror());
}
