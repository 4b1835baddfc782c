#!/usr/bin/env bash
# Usage: check-node-versions.sh MAJOR...
# Installs the package and runs the main job on each of these versions of Node, which micromamba gets from conda-forge
# into a cache folder. A version that cannot be had is skipped, with the reason.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bitloom
source "$root/scripts/installed-package.sh"

# get_node <major> <folder>
get_node() {
  [ ! -f "$2/complete" ] || return 0
  rm -rf "$2"
  timeout 90 micromamba create --yes --prefix "$2" --override-channels --channel conda-forge "nodejs=$1" &&
    "$2/bin/node" --version && touch "$2/complete"
}

# run_main_job <folder of a Node>
run_main_job() {
  # Where roaring is compiled, it must be against this Node's own headers.
  export PATH=$1/bin:$PATH npm_config_nodedir=$1 CPATH=$1/include
  enter_project "$tarball"
  cp "$work/demo.js" .
  local demo=$PWD/demo.js
  cd node_modules/bitloom
  node "$demo" --scale 0.1
}

found=()
for major in "$@"; do
  if get_node "$major" "$cache/node-$major" > "$work/conda.log" 2>&1; then
    found+=("$major")
  else
    echo "SKIPPED Node $major: could not get it from conda-forge for $(uname -sm). micromamba ended with:"
    tail -n 4 "$work/conda.log" | sed 's/^/  /'
  fi
done
[ ${#found[@]} -gt 0 ] || exit 0

pack
"$root/node_modules/.bin/esbuild" "$root/scripts/demo.ts" --bundle --platform=node --format=esm --external:bitloom \
  --outfile="$work/demo.js" --log-level=error

# Side by side, since most of the time goes to compiling roaring on one core.
pids=()
for major in "${found[@]}"; do
  run_main_job "$cache/node-$major" > "$work/$major.log" 2>&1 &
  pids[major]=$!
done
status=0
for major in "${found[@]}"; do
  if wait "${pids[major]}"; then outcome=passed; else outcome=FAILED status=1; fi
  cat "$work/$major.log"
  echo "Node $major: $outcome"
done
exit $status
