#!/usr/bin/env bash
# Installs the package outside the checkout, from `npm pack` and from a git URL, and uses it as a new user would.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

try_install() {
  echo "Installing from $1"
  cd "$(mktemp -d "$work/project-XXXX")"
  echo '{ "private": true, "type": "module", "allowScripts": { "roaring": true } }' > package.json
  npm install --loglevel=error "$1"

  local bitloom=node_modules/.bin/bitloom
  $bitloom tpch generate --scale 0.01 --tables lineitem data
  $bitloom load shop.db lineitem data/lineitem.tbl 2>&1 | tail -n 1
  $bitloom sql shop.db 'CREATE INDEX supp ON lineitem (l_suppkey) USING BITMAP'
  $bitloom sql shop.db 'SELECT * FROM lineitem' --format parquet > lineitem.parquet
  $bitloom check shop.db

  # Valid as JavaScript and as TypeScript, so the one file tries both the bundle and the declarations.
  cat > use.ts <<'SCRIPT'
import { open } from 'bitloom';

const db = await open('shop.db', { threads: 2 });
await db.load('lineitem', 'lineitem.parquet');
const count = await db.count('lineitem', { l_suppkey: 77 });
const table = await (await db.query('SELECT l_orderkey FROM lineitem WHERE l_suppkey = $1', [77])).toArrow();
console.log(count.toFixed(), table.numRows.toFixed());
await db.close();
SCRIPT
  "$root/node_modules/.bin/tsc" --noEmit --strict --skipLibCheck --module nodenext --target es2023 \
    --typeRoots "$root/node_modules/@types" --types node use.ts
  cp use.ts use.js
  local expected actual
  expected=$(awk -F'|' '$3 == 77 { n += 2 } END { print n, n }' data/lineitem.tbl)
  actual=$(node use.js)
  [ "$actual" = "$expected" ] || { echo "counted $actual instead of $expected" >&2; exit 1; }
}

(cd "$root" && npm pack --loglevel=error --pack-destination "$work")
try_install "$(echo "$work"/bitloom-*.tgz)"
try_install "git+file://$root#$(git -C "$root" rev-parse HEAD)"
