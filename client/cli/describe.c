/* The commands that ask the service about itself. */
#include "base/text.h"
#include "client/cli/commands.h"

static void print_ports(const char *heading, const cJSON *ports)
{
    const cJSON *port = NULL;
    if (cJSON_GetArraySize(ports))
        printf("\n%s:\n", heading);
    cJSON_ArrayForEach (port, ports)
        print_text(stdout, "  %s%s\n      %s\n", text_at(port, "name"),
                   cJSON_IsTrue(json_get(port, "optional")) ? " (optional)" : "",
                   text_at(port, "help"));
}

static void print_params(const cJSON *params, int indent)
{
    const cJSON *param = NULL;
    cJSON_ArrayForEach (param, params) {
        g_autofree char *summary = summarise_param(param);
        print_text(stdout, "%*s%s (%s)\n%*s%s\n", indent, "", text_at(param, "name"), summary,
                   indent + 4, "", text_at(param, "help"));
        print_params(json_get(param, "fields"), indent + 4);
    }
}

static void print_stage(const cJSON *stage)
{
    const cJSON *attribute = NULL;
    print_text(stdout, "%s: %s\n", text_at(stage, "kind"), text_at(stage, "summary"));
    print_ports("Reads", json_get(stage, "inputs"));
    print_ports("Writes", json_get(stage, "outputs"));
    printf("\nParameters (default lengths are in metres, and are converted):\n");
    print_params(json_get(stage, "params"), 2);
    if (cJSON_GetArraySize(json_get(stage, "attributes")))
        printf("\nAttributes:\n");
    cJSON_ArrayForEach (attribute, json_get(stage, "attributes"))
        print_text(stdout, "  %s (%s of %s; %s)\n      %s\n", text_at(attribute, "name"),
                   text_at(attribute, "domain"), text_at(attribute, "port"),
                   attribute_use(attribute), text_at(attribute, "help"));
}

static Status show_stage(const cJSON *stages, const char *kind, bool as_json)
{
    Suggestion suggestion = {.given = kind};
    const cJSON *stage = NULL;
    cJSON_ArrayForEach (stage, stages) {
        if (strcmp(text_at(stage, "kind"), kind) == 0) {
            (as_json ? print_json : print_stage)(stage);
            return STATUS_OK;
        }
        suggestion_offer(&suggestion, text_at(stage, "kind"));
    }
    Error error;
    suggestion_refuse(&suggestion, "stage", &error);
    return fail(STATUS_REFUSED, "%s", error.message);
}

static void print_pairs(const cJSON *list, const char *name, const char *text)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list)
        print_text(stdout, "%-18s %s\n", text_at(item, name), text_at(item, text));
}

Status command_stages(Service *service, const Options *options)
{
    g_autoptr(cJSON) description = NULL;
    Status status = service_json(service, (Call){.path = "/v1/stages"}, &description);
    if (status)
        return status;
    if (options->arguments[0])
        return show_stage(json_get(description, "stages"), options->arguments[0], options->json);
    if (options->json)
        print_json(description);
    else if (options->markdown)
        print_reference_page(description);
    else
        print_pairs(json_get(description, "stages"), "kind", "summary");
    return STATUS_OK;
}

Status command_example(Service *service, const Options *options)
{
    g_autoptr(GString) path = g_string_new("/v1/examples");
    if (options->arguments[0]) {
        g_string_append_c(path, '/');
        g_string_append_uri_escaped(path, options->arguments[0], NULL, false);
        return service_json(service, (Call){.path = path->str, .save_to = stdout}, NULL);
    }
    g_autoptr(cJSON) list = NULL;
    Status status = service_json(service, (Call){.path = path->str}, &list);
    print_pairs(json_get(list, "examples"), "name", "label");
    return status;
}

static const char *yes_or_no(const cJSON *device, const char *key)
{
    return cJSON_IsTrue(json_get(device, key)) ? "yes" : "no";
}

void print_devices(const cJSON *devices)
{
    const cJSON *device = NULL;
    printf("%-10s %-4s %-5s %-6s %-6s %-11s %-6s %s\n", "ID", "GPU", "FP64", "UNITS", "WORKS",
           "SAME BYTES", "SPEED", "NAME");
    cJSON_ArrayForEach (device, devices) {
        print_text(stdout, "%-10s %-4s %-5s %-6.0f %-6s %-11s %-6.2f %s (%s)%s\n",
                   text_at(device, "id"), yes_or_no(device, "gpu"), yes_or_no(device, "fp64"),
                   number_at(device, "compute_units"), yes_or_no(device, "works"),
                   yes_or_no(device, "same_bytes"), number_at(device, "speed"),
                   text_at(device, "name"), text_at(device, "driver"),
                   cJSON_IsTrue(json_get(device, "retired")) ? ", retired" : "");
        if (*text_at(device, "problem"))
            print_text(stdout, "%-10s %s\n", "", text_at(device, "problem"));
    }
}

Status command_devices(Service *service, const Options *options)
{
    g_autoptr(cJSON) description = NULL;
    Status status = service_json(service, (Call){.path = "/v1/devices"}, &description);
    if (!status && options->json)
        print_json(description);
    else if (!status)
        print_devices(json_get(description, "devices"));
    return status;
}
