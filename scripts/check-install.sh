#!/usr/bin/env bash
# Installs the package outside the checkout, from `npm pack` and from a git URL, and uses it as a new user would.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
source "$root/scripts/installed-package.sh"

try_install() {
  enter_project "$1"
  local bitloom=node_modules/.bin/bitloom
  $bitloom tpch generate --scale 0.01 --tables lineitem data
  $bitloom load shop.db lineitem data/lineitem.tbl 2>&1 | tail -n 1
  $bitloom sql shop.db 'CREATE INDEX supp ON lineitem (l_suppkey) USING BITMAP'
  $bitloom sql shop.db 'SELECT * FROM lineitem' --format parquet > lineitem.parquet
  $bitloom check shop.db
  try_explorer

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

# The installed command finds its page, and the libraries in the page come with their licences.
try_explorer() {
  local link command
  read -r link < <(exec node_modules/.bin/bitloom explore shop.db --no-open 2> /dev/null)
  command=$!
  local status=0
  node -e 'fetch(new URL("main.js", process.argv[1])).then(({ ok }) => process.exit(ok ? 0 : 1))' "$link" || status=$?
  kill $command
  [ $status = 0 ] || { echo "the explorer has no page" >&2; exit 1; }
  grep -q '^preact ' node_modules/bitloom/dist/THIRD-PARTY-NOTICES
}

# A bundle that leaves Bitloom external works. One that holds it is told so, in place of a crash.
try_bundles() {
  cat > app.js <<'SCRIPT'
import { BitloomError, open } from 'bitloom';

async function main() {
  const db = await open(':memory:', { serving: true });
  await db.query('CREATE TABLE t (a INT, INDEX i (a) USING BITMAP)');
  await db.query('INSERT INTO t SELECT n % 5 FROM generate_series(1, 300000) AS g(n)');
  console.log(String(await db.count('t', { a: 1 })));
  await db.close();
}
main().catch((error) => console.log(error instanceof BitloomError ? error.message : 'another kind of error'));
SCRIPT
  expect_from_bundle esm mjs 60000 --external:bitloom
  expect_from_bundle cjs cjs 60000 --external:bitloom
  expect_from_bundle esm mjs '*--external:bitloom*'
  expect_from_bundle cjs cjs '*--external:bitloom*'
  echo 'Bundles: passed'
}

# expect_from_bundle <format> <extension> <pattern for what it prints> [esbuild's flags]
expect_from_bundle() {
  local bundle=out/app.$2 printed
  "$root/node_modules/.bin/esbuild" app.js --bundle --platform=node --format="$1" --outfile="$bundle" --log-level=error "${@:4}"
  printed=$(node "$bundle")
  [[ $printed == $3 ]] || { echo "$bundle printed \"$printed\" instead of \"$3\"" >&2; exit 1; }
}

pack
try_install "$tarball"
try_bundles
try_install "git+file://$root#$(git -C "$root" rev-parse HEAD)"
