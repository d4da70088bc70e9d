/* How well the links met their curves, their ends and each other. */
#pragma once

#include "base/report.h"
#include "stages/chain/link_plan.h"

/* After the frame's links are placed. */
void link_report_frame(Report *report, const LinkPlanner *planner, double frame);

/* After the last frame. */
void link_report_warnings(Report *report, const LinkPlanner *planner);
