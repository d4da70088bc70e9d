/* Assets on a service. */
#pragma once

#include "client/cli/files.h"
#include "client/cli/http.h"

/* A file that the service has already is not sent again. */
AssetSink upload_sink(Service *service);
