#include "client/cli/progress.h"

#include "base/text.h"

#include <unistd.h>

#define BAR_WIDTH 30
/* Farm managers take 100% to mean that the files are there. */
#define MOST_BEFORE_SAVING 0.99

enum { STYLE_AUTO, STYLE_NONE, STYLE_BAR, STYLE_LINES, STYLE_OPENJD, STYLE_TRACTOR };

static const char *const style_names[] = {"auto",   "none",    "bar", "lines",
                                          "openjd", "tractor", NULL};
static const char *const line_formats[] = {
    [STYLE_LINES] = "Progress: %d%%\n",
    [STYLE_OPENJD] = "openjd_progress: %d\n",
    [STYLE_TRACTOR] = "TR_PROGRESS %d%%\n",
};

Status progress_start(const Options *options, Progress *progress)
{
    Error error;
    *progress = (Progress){.percent = -1};
    if (options->progress &&
        !text_choose(options->progress, style_names, "progress style", &progress->style, &error))
        return fail(STATUS_USAGE, "%s", error.message);
    if (progress->style == STYLE_AUTO)
        progress->style = isatty(STDERR_FILENO) && !options->quiet ? STYLE_BAR : STYLE_NONE;
    /* Farm managers read stdout, unless the result is going there. */
    bool is_free = options->outputs && !g_strv_contains((const char *const *)options->outputs, "-");
    progress->out = is_free && progress->style != STYLE_BAR ? stdout : stderr;
    return STATUS_OK;
}

static void show(Progress *progress, const char *state, double fraction)
{
    int percent = (int)(100 * CLAMP(fraction, 0, 1));
    if (progress->style == STYLE_BAR) {
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '#', (size_t)(percent * BAR_WIDTH / 100));
        fputc('\r', progress->out);
        print_text(progress->out, "[%-*s] %3d%% %-10s", BAR_WIDTH, bar, percent, state);
    } else if (progress->style != STYLE_NONE && percent != progress->percent) {
        fprintf(progress->out, line_formats[progress->style], percent);
    }
    fflush(progress->out);
    progress->percent = percent;
}

void progress_show(Progress *progress, const char *state, double fraction)
{
    show(progress, state, MIN(fraction, MOST_BEFORE_SAVING));
}

Status progress_finish(Progress *progress, Status status)
{
    if (!status)
        show(progress, "done", 1);
    progress_clear(progress);
    return status;
}

void progress_clear(const Progress *progress)
{
    if (progress->style == STYLE_BAR)
        fputs("\r\033[K", progress->out);
}

bool progress_is_shown(const Progress *progress)
{
    return progress->style != STYLE_NONE;
}
