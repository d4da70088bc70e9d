#pragma once

/* The time for a number to go from one busy thread to another and back. A virtual machine's cores
 * may share a cache one minute and not the next, and two threads gain less when they do not. */
double round_trip_seconds(void);
