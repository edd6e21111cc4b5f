#!/bin/sh
# deps.sh [--check] GOAL... installs the Debian packages that those make goals lack, or names them. Run by `make deps`.
# With --check it only names them. What is present counts, wherever it came from: a module, conda or a package.
# shellcheck disable=SC2086 # lists of flags and of packages are split into words on purpose
set -u
needed='' wanted='' may_install=true
[ "$1" != --check ] || { may_install=false && shift; }

# $1 names the packages that make the rest, a command, succeed.
need() { (shift && "$@") >/dev/null 2>&1 || needed="$needed $1"; }
want() { (shift && "$@") >/dev/null 2>&1 || wanted="$wanted $1"; } # optional

# shellcheck disable=SC2317 # called through need
links() {
    program=$(mktemp) || return
    printf '#include <%s>\nint main(void) { return 0; }\n' "$1" | $CC -x c - -x none $OTHER_FLAGS $2 -o "$program"
    status=$? && rm -f "$program" && return $status
}

check_library() {
    case $CC in
    *clang*) need 'clang libomp-dev' links omp.h -fopenmp ;;
    *)
        need 'gcc libc6-dev' links omp.h -fopenmp
        [ "${DERIVATIVES:-}" = 0 ] || want g++ command -v c++
        ;;
    esac
}

check_command_line() {
    need libnetcdf-dev links netcdf.h "$NETCDF_FLAGS"
    case $needed in *netcdf*) NETCDF_FLAGS='' ;; esac # UDUNITS may lie beside netCDF, or be there without it
    need libudunits2-dev links udunits2.h "$NETCDF_FLAGS $UDUNITS_FLAGS"
}

# Debian's modules serve /usr/bin/python3 alone. Another python3 is used if it has them all.
check_python() {
    "${TEST_PYTHON:-python3}" -c 'import pytest, numpy, xarray, netCDF4, matplotlib' 2>/dev/null && return
    for module in pytest numpy xarray netCDF4 matplotlib; do
        need "python3-$(echo $module | tr '[:upper:]' '[:lower:]')" /usr/bin/python3 -c "import $module"
    done
    want python3-dask /usr/bin/python3 -c 'import dask'
    want python3-scipy /usr/bin/python3 -c 'import scipy'
}

check_tests() {
    need pkg-config command -v pkg-config
    want gfortran command -v gfortran
    want cmake command -v cmake
    want 'libopenmpi-dev openmpi-bin' sh -c 'mpicc -show && command -v mpirun'
}

check_lint() {
    need clang-format command -v clang-format
    need 'clang-tidy libomp-dev' command -v clang-tidy
    need gfortran command -v gfortran
    need shellcheck command -v shellcheck
}

# sudo may ask for a password only at a terminal. apt's many lines are shown with V=1, or if it fails.
install_packages() {
    if [ "$(id -u)" = 0 ]; then as_root=''; elif [ -t 0 ]; then as_root='sudo'; else as_root='sudo -n'; fi
    command -v apt-get >/dev/null && $as_root true 2>/dev/null || return
    echo "Installing $*"
    apt="$as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq"
    said=$({ $apt update; $apt install --no-install-recommends "$@"; } 2>&1)
    status=$?
    [ $status = 0 ] && [ "${V:-}" != 1 ] || printf '%s\n' "$said" >&2
    return $status
}

check_library
case " $* " in ' library ' | ' install-library ' | ' verify ' | ' references ') ;; *) check_command_line ;; esac
case " $* " in *' test'* | *' bench '* | *' cases '* | *' validate '* | *' plot '*) check_python ;; esac
case " $* " in *' test'*) check_tests ;; esac
case " $* " in *' lint '*) check_lint ;; esac
[ -n "$needed$wanted" ] || exit 0

if $may_install; then
    install_packages $needed $wanted && exit 0
    [ -z "$wanted" ] || echo "Derivatives or some tests will be left out without these Debian packages, or their like:$wanted" >&2
fi
[ -n "$needed" ] || exit 0
echo "Missing, by their Debian names:$needed" >&2
$may_install || echo "With Debian or Ubuntu, 'make deps $GOALS' installs them." >&2
echo "On a cluster, load their modules; docs/how-to/install.md shows how to point the build at them." >&2
case $needed in *netcdf* | *udunits*) echo "'make install-library' needs neither netCDF nor UDUNITS." >&2 ;; esac
exit 1
