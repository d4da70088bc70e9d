/* Files that the build puts inside the program; see embed.py. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;          /* without its folder */
    const unsigned char *data; /* followed by a 0 */
    size_t size;
} EmbeddedFile;

/* Each ends with an empty row. */
extern const EmbeddedFile embedded_examples[], embedded_page[], embedded_api[];
