#!/bin/bash
# write_reference.sh PROGRAM FOLDER writes fields.md and options.md from the tables in the library. Run by `make docs`.
set -euo pipefail
colphys=$1 folder=$2
schemes=(radiation gwd turbulence convection cloud)
others=(surface microphysics sun sounding ocean_mixing delta_eddington)

table() {
    "$colphys" "$@" | tr -s ' '
}

{
    cat <<'END'
# Fields

A field is an array that a component reads or writes, under the same name in C, Fortran, Python and netCDF.
`make docs` generates this page from `colphys fields COMPONENTS`, which also lists any other combination.

| Role | The component |
|---|---|
| import | Reads it |
| state | Reads it and advances it. Save every state field to restart with the same bits. |
| export | Writes it, if it is bound. The command line writes these by default. |
| extra | Writes it, if it is bound or named in `--outputs` |

A column of n layers has n + 1 interfaces, and n - 1 values between layers. An input outside its allowed range is
refused. `sorad` and `irrad` each have their part of the fields of `radiation`.
END
    for component in "${schemes[@]}" "${others[@]}"; do
        printf '\n## %s\n\n' "$component"
        table fields "$component"
    done
    printf '\n## physics\n\nIt has the fields of its five schemes, and passes them on. These are new, or change their role:\n\n'
    table fields physics | grep -vxFf <(for scheme in "${schemes[@]}"; do table fields "$scheme" | tail -n +3; done)
} >"$folder/fields.md"

{
    cat <<'END'
# Options

`make docs` generates this page from `colphys options`. The values are the defaults.

Set an option with `--set NAME=VALUE`, or with `colphys_set`. A scheme's option that takes any number in a range is
*tunable*: it can also be bound to an array, with one value for each column. A list is of numbers separated by commas;
wavelengths must rise.

## For every component

END
    table options gwd | grep -v '^gwd\.'
    for component in "${schemes[@]}" "${others[@]}"; do
        if own=$(table options "$component" | grep "^$component\."); then
            printf '\n## %s\n\n%s\n%s\n' "$component" "$(table options "$component" | sed -n 1,2p)" "$own"
        fi
    done
} >"$folder/options.md"
