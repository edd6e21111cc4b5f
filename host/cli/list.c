/* colphys fields, colphys options. Their tables are also Markdown, for the pages in docs/reference. */
#include "cli/commands.h"
#include "netcdf/handle.h"

#include <stdio.h>
#include <string.h>

enum { CELL_SIZE = 128 };
#define UNLIMITED 1e18 /* a wider range only keeps out fill values */
#define FIELD_ROW "%-36s | %-8s | %-14s | %-13s | %-20s | %s"
#define OPTION_ROW "%-42s | %-10s | %-10s | %-22s | %s"

static colphys *listed_handle(int argc, char **argv, const char *usage)
{
    const Syntax syntax = {usage, FLAGS_COMPONENTS | FLAGS_SET, 0, 1, NULL};
    const Flags *flags = parse_flags(argc, argv, &syntax);
    const char *components = flags->operand_count ? flags->operands[0] : flags->components;
    return create_handle(flags, components ? components : "physics", 1, 2);
}

static void print_sentence(const char *lead, const char *words)
{
    if (*words)
        printf(" %s%s.", lead, words);
}

static void print_field(const colphys_field *field)
{
    static const char *const shapes[] = {[COLPHYS_SURFACE] = "surface",
                                         [COLPHYS_LAYERS] = "layers",
                                         [COLPHYS_INTERFACES] = "interfaces",
                                         [COLPHYS_BETWEEN] = "between layers"};
    bool input = field->role != COLPHYS_EXPORT;
    const char *role = field->role == COLPHYS_STATE ? "state"
                       : input                      ? "import"
                       : field->principal           ? "export"
                                                    : "extra";
    char range[CELL_SIZE] = "";
    if (input && field->maximum < UNLIMITED)
        snprintf(range, sizeof range, "%g to %g", field->minimum, field->maximum);
    printf(FIELD_ROW ".", field->name, role, shapes[field->shape], field->unit, range, field->description);
    print_sentence("One for each ", field->extra_dimension);
    if (input)
        print_sentence(field->required ? "" : "Default: ", field->required ? "Required" : field->assumed);
    if (field->required)
        print_sentence("Or give ", field->alternative);
    print_sentence("Also named ", field->alias);
    print_sentence("CF: ", field->standard_name);
    putchar('\n');
}

int command_fields(int argc, char **argv)
{
    colphys *handle = listed_handle(argc, argv, "fields [COMPONENTS]");
    const colphys_option *option; /* some fields exist only with a table, so each gets a stand-in */
    for (int i = 0; (option = colphys_option_at(handle, i)); i++)
        if (option->kind == COLPHYS_TABLE && !*option->value)
            colphys_set_table(handle, option->name, "stand_in", &(double){0}, 0, NULL);
    printf(FIELD_ROW "\n", "field", "role", "shape", "unit", "allowed", "meaning");
    printf(FIELD_ROW "\n", "---", "---", "---", "---", "---", "---");
    const colphys_field *field;
    for (int i = 0; (field = colphys_field_at(handle, i)); i++)
        print_field(field);
    colphys_destroy(handle);
    return 0;
}

static void print_option(const colphys_option *option)
{
    char allowed[CELL_SIZE] = "a netCDF file";
    if (option->kind == COLPHYS_CHOICE)
        snprintf(allowed, sizeof allowed, "%s", option->choices);
    else if (option->kind == COLPHYS_NAMES)
        snprintf(allowed, sizeof allowed, "list of names");
    else if (option->kind != COLPHYS_TABLE)
        snprintf(allowed, sizeof allowed, "%s%g to %g",
                 option->kind == COLPHYS_LIST      ? "list, "
                 : option->kind == COLPHYS_INTEGER ? "whole, "
                                                   : "",
                 option->minimum, option->maximum);
    for (char *bar = allowed; (bar = strchr(bar, '|'));)
        *bar = '/';
    printf(OPTION_ROW "\n", option->name, option->value, option->unit, allowed, option->description);
}

int command_options(int argc, char **argv)
{
    colphys *handle = listed_handle(argc, argv, "options [COMPONENTS]");
    printf(OPTION_ROW "\n", "option", "value", "unit", "allowed", "meaning");
    printf(OPTION_ROW "\n", "---", "---", "---", "---", "---");
    const colphys_option *option;
    for (int i = 0; (option = colphys_option_at(handle, i)); i++)
        print_option(option);
    colphys_destroy(handle);
    return 0;
}
