#!/usr/bin/env bash
# Usage: check-node-versions.sh MAJOR...
# Installs the package and runs the main job on each of these versions of Node, which micromamba gets from conda-forge
# into a cache folder, or else apt from Debian. A version that cannot be had is skipped, with the reason.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bitloom
source "$root/scripts/installed-package.sh"
source "$root/scripts/system-packages.sh"
debian=$cache/debian-node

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

# get_debian_node <major>
get_debian_node() {
  [ "$1" = 24 ] || { echo "Debian forky has only Node 24."; return 1; }
  unpack_debian_with_apt forky "$debian" nodejs libnode-dev &&
    unshare --root="$debian" /usr/bin/node --version | grep "^v$1\."
}

# Debian's Node reads its own modules by absolute path, so it runs in a chroot, which has neither npm nor a compiler.
run_main_job_on_debian() {
  local jail=$work/debian
  cp -a "$debian" "$jail"
  mkdir -p "$jail/tmp"
  npm_config_ignore_scripts=true enter_project "$tarball"
  (cd node_modules/roaring && mkdir -p build/Release &&
    g++ -std=c++20 -shared -fPIC -w -DNODE_GYP_MODULE_NAME=roaring -DBUILDING_NODE_EXTENSION \
      -I"$jail/usr/include/node" -idirafter "$jail/usr/include" roaring-node.cpp -o build/Release/roaring.node)
  cp "$work/demo.js" .
  cp -a . "$jail/project"
  TMPDIR=/tmp unshare --root="$jail" --wd=/project/node_modules/bitloom /usr/bin/node /project/demo.js --scale 0.1
}

found=()
jobs=()
for major in "$@"; do
  if get_node "$major" "$cache/node-$major" > "$work/conda.log" 2>&1; then
    found+=("$major") jobs[major]=run_main_job
  elif get_debian_node "$major" > "$work/debian.log" 2>&1; then
    found+=("$major") jobs[major]=run_main_job_on_debian
  else
    echo "SKIPPED Node $major: could not get it from conda-forge for $(uname -sm). micromamba ended with:"
    tail -n 4 "$work/conda.log" | sed 's/^/  /'
    echo "Nor from Debian:"
    tail -n 4 "$work/debian.log" | sed 's/^/  /'
  fi
done
[ ${#found[@]} -gt 0 ] || exit 0

pack
"$root/node_modules/.bin/esbuild" "$root/scripts/demo.ts" --bundle --platform=node --format=esm --external:bitloom \
  --outfile="$work/demo.js" --log-level=error

# Side by side, since most of the time goes to compiling roaring on one core.
pids=()
for major in "${found[@]}"; do
  "${jobs[major]}" "$cache/node-$major" > "$work/$major.log" 2>&1 &
  pids[major]=$!
done
status=0
for major in "${found[@]}"; do
  if wait "${pids[major]}"; then outcome=passed; else outcome=FAILED status=1; fi
  cat "$work/$major.log"
  echo "Node $major: $outcome"
done
exit $status
