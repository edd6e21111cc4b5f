#!/bin/sh
# Installs the Debian packages that the given make goals lack, or names them. Run by `make deps`.
# What is present counts, wherever it came from: a module, conda or a package.
set -u
needed='' wanted=''

need() { eval "$2" >/dev/null 2>&1 || needed="$needed $1"; }
want() { eval "$2" >/dev/null 2>&1 || wanted="$wanted $1"; } # optional

links() {
    header=$1 && shift
    program=$(mktemp) || return
    printf '#include <%s>\nint main(void) { return 0; }\n' "$header" | $CC -x c - "$@" -o "$program"
    status=$? && rm -f "$program" && return $status
}

check_library() {
    case $CC in
    *clang*) need 'clang libomp-dev' 'links omp.h -fopenmp' ;;
    *)
        need 'gcc libc6-dev' 'links omp.h -fopenmp'
        [ "${DERIVATIVES:-}" = 0 ] || want g++ 'command -v c++'
        ;;
    esac
}

check_command_line() {
    need libnetcdf-dev "links netcdf.h ${NETCDF_FLAGS:--lnetcdf}"
    need libudunits2-dev "links udunits2.h $UDUNITS_FLAGS"
}

# Debian's modules serve /usr/bin/python3 alone. Another python3 is used if it has them all.
check_tests() {
    if ! "${TEST_PYTHON:-python3}" -c 'import pytest, numpy, xarray, netCDF4, matplotlib' 2>/dev/null; then
        for module in pytest numpy xarray netCDF4 matplotlib; do
            need "python3-$(echo $module | tr '[:upper:]' '[:lower:]')" "/usr/bin/python3 -c 'import $module'"
        done
        want python3-dask "/usr/bin/python3 -c 'import dask'"
        want python3-scipy "/usr/bin/python3 -c 'import scipy'"
    fi
    need pkg-config 'command -v pkg-config'
    want gfortran 'command -v gfortran'
    want cmake 'command -v cmake'
    want 'libopenmpi-dev openmpi-bin' 'mpicc -show && command -v mpirun'
}

check_lint() {
    need clang-format 'command -v clang-format'
    need 'clang-tidy libomp-dev' 'command -v clang-tidy'
}

check_library
case " $* " in ' library ' | ' install-library ' | ' verify ' | ' references ') ;; *) check_command_line ;; esac
case " $* " in *' test'* | *' bench '* | *' cases '*) check_tests ;; esac
case " $* " in *' lint '*) check_lint ;; esac
[ -n "$needed$wanted" ] || exit 0

# sudo may ask for a password only at a terminal.
if [ "$(id -u)" = 0 ]; then as_root=''; elif [ -t 0 ]; then as_root='sudo'; else as_root='sudo -n'; fi
if command -v apt-get >/dev/null && $as_root true 2>/dev/null; then
    echo "Installing$needed$wanted"
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $needed $wanted && exit 0
fi
[ -z "$wanted" ] || echo "Derivatives or some tests will be left out without these Debian packages, or their like:$wanted" >&2
[ -z "$needed" ] && exit 0
echo "Cannot install these Debian packages:$needed" >&2
echo "Install them or their like, or load their modules. docs/how-to/install.md shows how the build finds them." >&2
exit 1
