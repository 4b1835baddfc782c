#!/usr/bin/env bash
# Usage: check-python.sh [--install] [FILE...]
# Runs each file, or every test/server/clients/*.py, against a new server.
# BITLOOM_PYTHON names a Python that has the clients. Otherwise --install gets Debian 13's, into a cache folder.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
suite=trixie
packages=(python3 python3-sqlalchemy python3-pandas python3-psycopg python3-psycopg2 python3-asyncpg tzdata)
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/bitloom/python-$suite

install=
if [ "${1:-}" = --install ]; then install=$1 && shift; fi
[ $# -gt 0 ] || set -- "$root"/test/server/clients/*.py
mapfile -t files < <(realpath -e "$@")
[ ${#files[@]} = $# ]

source "$root/scripts/system-packages.sh"
if [ -n "${BITLOOM_PYTHON:-}" ]; then
  python=("$BITLOOM_PYTHON")
else
  [ -z "$install" ] || unpack_debian_with_apt $suite "$prefix" "${packages[@]}"
  is_unpacked "$prefix" "${packages[@]}" || { echo "Pass --install to get ${packages[*]} from Debian $suite." >&2; exit 1; }
  # The folder has a C library of its own, so its programs run under its own loader.
  lib=$(dirname "$prefix"/usr/lib/*/libc.so.6)
  python=(env "PYTHONHOME=$prefix/usr" "PYTHONPYCACHEPREFIX=$prefix/bytecode" "$lib"/ld-linux*
    --library-path "$lib:$lib/blas:$lib/lapack" "$prefix/usr/bin/python3" -s)
fi

source "$root/scripts/test-server.sh"
for file in "${files[@]}"; do
  start_server
  "${python[@]}" -X utf8 "$file"
  stop_server
  echo "$(basename "$file"): passed"
done
