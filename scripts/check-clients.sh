#!/usr/bin/env bash
# Tries a server with psql, the JDBC driver and Node's ORMs. With --install, first gets them from Debian and npm.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
clients=$root/test/server/clients

source "$root/scripts/system-packages.sh"
need_command psql postgresql-client
need_command javac default-jdk-headless
need_jdbc_driver
install_missing "${1:-}"

source "$root/scripts/test-server.sh"
start_server
psql --no-psqlrc --echo-all < "$clients/psql.sql" 2>&1 | sed 's/ *$//' | diff -u "$clients/psql.out" -

# libpq must pick the right one of a writer and a reader, whichever it tries first.
node "$root/dist/cli.js" serve shop.db --read-only --pg-port 0 --password-file shop.db/server-password 2> reader.log &
reader=$!
trap 'kill $reader $server 2> /dev/null || true; wait; rm -rf "$work"' EXIT
reader_port=$(await_port $reader reader.log)
for ports in "$PGPORT,$reader_port" "$reader_port,$PGPORT"; do
  for wanted in read-write=f primary=f read-only=t standby=t prefer-standby=t; do
    target="host=$PGHOST,$PGHOST port=$ports target_session_attrs=${wanted%=*}"
    [ "$(psql --no-psqlrc -Atc 'SELECT pg_is_in_recovery()' "$target")" = "${wanted#*=}" ] ||
      { echo "the wrong server answered for $target" >&2; exit 1; }
  done
done
kill $reader
wait $reader
echo 'psql: passed'
java -cp "$jdbc_driver" "$clients/Jdbc.java"
stop_server

# The ORMs have a lock file of their own, so that the main package's install stays small.
[ "${1:-}" != --install ] || npm ci --prefix "$clients/orms" --ignore-scripts --no-audit --no-fund --silent
[ -d "$clients/orms/node_modules" ] || { echo 'Pass --install to get the ORMs.' >&2; exit 1; }
for orm in kysely knex drizzle sequelize; do
  start_server
  node "$clients/orms/$orm.js"
  stop_server
  echo "$orm: passed"
done
