/* The chores that recur while the daemon runs. */
#pragma once

#include "http/request.h"

typedef struct Upkeep Upkeep;

Upkeep *upkeep_start(Service *service);
void upkeep_stop(Upkeep *upkeep);
