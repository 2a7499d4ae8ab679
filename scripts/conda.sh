# shellcheck shell=bash
# Sourced by the scripts that need programs newer than the distribution's.

# shellcheck disable=SC2034 # read by the scripts that source this file
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ebuckets

# conda_prefix DIR PACKAGE=VERSION...: makes DIR hold these conda-forge packages. Silent on stdout.
conda_prefix() (
    prefix=$1
    shift
    mkdir -p "$(dirname "$prefix")"
    exec 9>"$prefix.lock" >&2
    flock 9
    # Written last, so an interrupted installation is done again.
    receipt=$prefix/.packages
    [[ -f $receipt && $(<"$receipt") == "$*" ]] && exit 0
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed to install $* from conda-forge, and is not on PATH."
        echo "Install it (https://mamba.readthedocs.io) and run this again."
        exit 1
    fi
    echo "Installing $* into $prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" || exit
    echo "$*" >"$receipt"
)
