/* ropewalk: the command line. */
#include "base/text.h"
#include "base/version.h"
#include "client/cli/commands.h"
#include "client/cli/libraries.h"
#include "client/cli/local/local.h"
#include "client/cli/private_daemon.h"

#include <fcntl.h>
#include <locale.h>
#include <unistd.h>

#define USUAL_URL "http://127.0.0.1:8750"
#define MANY G_MAXINT

/* Groups of flags. */
enum {
    FLAGS_JOB = 1,
    FLAGS_FRAMES = 2,
    FLAGS_RESULT = 4,
    FLAGS_PROGRESS = 8,
    FLAGS_JSON = 16,
    FLAGS_LIST = 32,
    FLAGS_MARKDOWN = 64,
    FLAGS_JOIN = 128,
    FLAGS_ANY = 255,
};

typedef struct {
    const char *name, *arguments, *summary;
    Command *run;
    int fewest, most;
    int flags;
    bool may_start_daemon;
} CommandInfo;

static const CommandInfo commands[] = {
    {"run", "JOB.json", "Run a job and save its result", command_run, 1, 1,
     FLAGS_JOB | FLAGS_FRAMES | FLAGS_RESULT | FLAGS_PROGRESS | FLAGS_JSON, true},
    {"watch", "JOB.json", "Run it again whenever it or its files change", command_watch, 1, 1,
     FLAGS_JOB | FLAGS_FRAMES | FLAGS_RESULT | FLAGS_PROGRESS, true},
    {"submit", "JOB.json", "Queue a job and print its id", command_submit, 1, 1,
     FLAGS_JOB | FLAGS_FRAMES | FLAGS_JSON},
    {"wait", "ID...", "Wait for jobs to end", command_wait, 1, MANY, FLAGS_PROGRESS | FLAGS_JSON},
    {"get", "ID", "Wait for a job and save its result", command_get, 1, 1,
     FLAGS_FRAMES | FLAGS_RESULT | FLAGS_PROGRESS},
    {"join", "CHUNK...", "Play a farm's USD chunks as value clips under one file", command_join, 1,
     MANY, FLAGS_JOIN},
    {"jobs", "", "List jobs, newest first", command_jobs, 0, 0, FLAGS_LIST | FLAGS_JSON},
    {"cancel", "ID...", "Stop jobs", command_cancel, 1, MANY},
    {"delete", "ID...", "Remove jobs and their results", command_delete, 1, MANY},
    {"open", "[JOB.json]", "Edit a job or an example in the browser", command_open, 0, 1, 0, true},
    {"stages", "[KIND]", "List the stages, or describe one", command_stages, 0, 1,
     FLAGS_JSON | FLAGS_MARKDOWN, true},
    {"example", "[NAME]", "List the example jobs, or print one", command_example, 0, 1, 0, true},
    {"devices", "", "List the devices", command_devices, 0, 0, FLAGS_JSON, true},
    {"selftest", "[EXAMPLE]", "Check and time every device against the CPU", command_selftest, 0, 1,
     0, true},
};

static void print_usage(FILE *out)
{
    fprintf(out, "Usage: ropewalk COMMAND [OPTION...]\n\n"
                 "Makes cobwebs, petticoats, cords, rope bridges and chains.\n\nCommands:\n");
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-8s %-10s %s\n", commands[i].name, commands[i].arguments,
                commands[i].summary);
    fprintf(
        out,
        "\nFor example:\n"
        "  ropewalk example chain > chain.json\n"
        "  ropewalk run chain.json -o chain.usda -o chain.png\n\n"
        "The service is --server URL or ROPEWALK_URL. With neither, `run` solves the job itself,\n"
        "`watch` and the last five commands start a private daemon, and the others use\n" USUAL_URL
        ".\n"
        "`ropewalk COMMAND --help` lists a command's options.\n\n"
        "Exit status: 0 done; 1 the job failed or was cancelled; 2 wrong usage; 3 the request\n"
        "is at fault; 4 the service is unreachable or full; 5 a local file; 130 interrupted.\n");
}

static void add_flags(GOptionContext *context, int groups, Options *to)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionArg number = G_OPTION_ARG_INT, flag = G_OPTION_ARG_NONE;
    const struct {
        int group;
        GOptionEntry entries[2];
    } flags[] = {
        {FLAGS_RESULT,
         {{"output", 'o', 0, texts, &to->outputs,
           "Save here, in the extension's format; #### gives a file a frame. Repeatable", "FILE"}}},
        {FLAGS_JOIN, {{"output", 'o', 0, texts, &to->outputs, "The file to write", "FILE"}}},
        {FLAGS_FRAMES,
         {{"frames", 0, 0, text, &to->frames, "Only these frames: 12, 1-24 or 1-24:0.5", "RANGE"}}},
        {FLAGS_RESULT,
         {{"geometry", 0, 0, text, &to->geometry, "Only these geometries", "NAME,..."}}},
        {FLAGS_RESULT,
         {{"format", 0, 0, text, &to->format, "The format, whatever the extension", "NAME"}}},
        {FLAGS_RESULT,
         {{"option", 'O', 0, texts, &to->format_options,
           "An option of the format, such as view=below. Repeatable", "KEY=VALUE"}}},
        {FLAGS_RESULT, {{"report", 0, 0, flag, &to->report, "Print how well each stage did"}}},
        {FLAGS_JOB,
         {{"device", 0, 0, text, &to->device, "auto, cpu, opencl or a device's id", "DEVICE"}}},
        {FLAGS_JOB,
         {{"priority", 0, 0, number, &to->priority, "0 to 100; higher runs first", "N"}}},
        {FLAGS_JOB, {{"label", 0, 0, text, &to->label, "Text to know the job by", "TEXT"}}},
        {FLAGS_JOB,
         {{"idempotency-key", 0, 0, text, &to->idempotency_key,
           "Submitting again with this key gives the same job", "KEY"}}},
        {FLAGS_JOB,
         {{"dry-run", 0, 0, flag, &to->dry_run, "Only check the job and estimate its size"}}},
        {FLAGS_PROGRESS,
         {{"progress", 0, 0, text, &to->progress, "auto, none, bar, lines, openjd or tractor",
           "STYLE"}}},
        {FLAGS_PROGRESS, {{"quiet", 'q', 0, flag, &to->quiet, "Show only errors"}}},
        {FLAGS_LIST, {{"state", 0, 0, text, &to->state, "Only jobs in this state", "STATE"}}},
        {FLAGS_LIST, {{"limit", 0, 0, number, &to->limit, "At most this many (50)", "N"}}},
        {FLAGS_JSON, {{"json", 0, 0, flag, &to->json, "Print the service's JSON"}}},
        {FLAGS_MARKDOWN,
         {{"markdown", 0, 0, flag, &to->markdown, "Print the whole reference as Markdown"}}},
        {FLAGS_ANY, {{"server", 0, 0, text, &to->server, "The service (ROPEWALK_URL)", "URL"}}},
        {FLAGS_ANY,
         {{"token-file", 0, 0, text, &to->token_file,
           "A file that holds your token (or set ROPEWALK_TOKEN)", "FILE"}}},
        {FLAGS_ANY,
         {{"ca-file", 0, 0, text, &to->ca_file, "Trust this certificate authority", "FILE"}}},
        {FLAGS_ANY,
         {{"retry", 0, 0, number, &to->retry_seconds,
           "Keep trying an absent or full service for this long (60, once it has answered)",
           "SECONDS"}}},
    };
    for (int i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].group == FLAGS_ANY || (flags[i].group & groups))
            g_option_context_add_main_entries(context, flags[i].entries, NULL);
}

static Status parse_options(const CommandInfo *command, char **words, Options *options)
{
    g_autofree char *name = g_strconcat("ropewalk ", command->name, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_autoptr(GError) error = NULL;
    int count = (int)g_strv_length(words);
    g_set_prgname(name);
    g_option_context_set_summary(context, command->summary);
    add_flags(context, command->flags, options);
    if (!g_option_context_parse(context, &count, &words, &error))
        return fail(STATUS_USAGE, "%s; see `%s --help`", error->message, name);
    words[count] = NULL;
    /* GLib leaves the "--" that ends the options in place if a later word starts with a dash. */
    if (count > 1 && strcmp(words[1], "--") == 0)
        words++, count--;
    options->arguments = words + 1;
    if (count - 1 < command->fewest || count - 1 > command->most)
        return fail(STATUS_USAGE, "usage: %s [OPTION...] %s", name, command->arguments);
    return STATUS_OK;
}

static Status read_token(const Options *options, char **token)
{
    g_autoptr(GError) error = NULL;
    if (!options->token_file)
        *token = g_strdup(g_getenv("ROPEWALK_TOKEN"));
    else if (!g_file_get_contents(options->token_file, token, NULL, &error))
        return fail(STATUS_FILE, "%s", error->message);
    if (*token && !is_header_safe(g_strstrip(*token)))
        return fail(STATUS_USAGE, "a token is one word of printable ASCII");
    if (*token && !**token)
        g_clear_pointer(token, g_free);
    return STATUS_OK;
}

static Status run_on_service(const CommandInfo *command, const char *url, Options *options)
{
    bool is_private = !url && command->may_start_daemon;
    g_autofree char *token = NULL;
    PrivateDaemon daemon = {0};
    if (url && !g_regex_match_simple("^(?i:https?://|(?![a-z0-9+.-]+:/))", url, 0, 0))
        return fail(STATUS_USAGE, "%s is not an http or https address", url);
    Status status = is_private ? private_daemon_start(&daemon) : read_token(options, &token);
    status = status ? status : network_load();
    if (!status) {
        Service *service = is_private ? service_open(daemon.url, daemon.token, options)
                                      : service_open(url ? url : USUAL_URL, token, options);
        options->private_daemon = is_private ? &daemon : NULL;
        status = command->run(service, options);
        options->private_daemon = NULL;
        service_close(service);
    }
    private_daemon_stop(&daemon);
    return status;
}

static Status run_command(const CommandInfo *command, Options *options)
{
    const char *url =
        options->server && *options->server ? options->server : g_getenv("ROPEWALK_URL");
    url = url && *url ? url : NULL;
    catch_interrupts();
    bool is_local = !url && command->run == command_run && !options->dry_run;
    return flush_stdout(is_local ? local_run(options) : run_on_service(command, url, options));
}

/* Moves a leading `--server URL` behind the command, where the other options go. */
static void put_command_first(int count, char **words)
{
    int at = g_str_has_prefix(words[1], "--server=") ? 2
             : strcmp(words[1], "--server") == 0     ? 3
                                                     : 1;
    if (at < count) {
        char *command = words[at];
        memmove(words + 2, words + 1, (size_t)(at - 1) * sizeof *words);
        words[1] = command;
    }
}

/* Or an output could be opened in a closed stream's place, and have messages written into it. */
static void fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return;
}

int main(int argc, char **argv)
{
    static Options options = {.retry_seconds = -1, .priority = G_MININT, .limit = 50};
    fill_closed_streams();
    setlocale(LC_CTYPE, "");
    if (argc < 2 || g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(argc < 2 ? stderr : stdout);
        return argc < 2 ? STATUS_USAGE : STATUS_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("ropewalk %s\n", ROPEWALK_VERSION);
        return STATUS_OK;
    }
    put_command_first(argc, argv);
    Suggestion suggestion = {.given = argv[1]};
    for (const CommandInfo *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        if (strcmp(command->name, argv[1]) == 0) {
            Status status = parse_options(command, argv + 1, &options);
            return (int)(status ? status : run_command(command, &options));
        }
        suggestion_offer(&suggestion, command->name);
    }
    Error error;
    suggestion_refuse(&suggestion, "command", &error);
    return fail(STATUS_USAGE, "%s", error.message);
}
