#!/usr/bin/env bash
# Tries a server with psql and the JDBC driver. With --install, first gets whichever is missing from Debian.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
clients=$root/test/server/clients

source "$root/scripts/system-packages.sh"
need_command psql postgresql-client
need_command javac default-jdk-headless
need_jdbc_driver
install_missing "${1:-}"

(cd "$root" && node scripts/build.js)
work=$(mktemp -d)
cd "$work"
env -u BITLOOM_PASSWORD node "$root/dist/cli.js" serve shop.db --pg-port 0 2> server.log &
server=$!
trap 'kill $server 2> /dev/null || true; wait; rm -rf "$work"' EXIT
until grep -qs Listening server.log; do
  kill -0 $server 2> /dev/null || { cat server.log; exit 1; }
  sleep 0.1
done

PGPORT=$(sed -n 's/^Listening.*://p' server.log)
PGPASSWORD=$(cat shop.db/server-password)
export PGHOST=127.0.0.1 PGPORT PGUSER=ann PGPASSWORD PGDATABASE=shop PGCLIENTENCODING=UTF8 LC_ALL=C

psql --no-psqlrc --echo-all < "$clients/psql.sql" 2>&1 | sed 's/ *$//' | diff -u "$clients/psql.out" -
echo 'psql: passed'
java -cp "$jdbc_driver" "$clients/Jdbc.java"

kill $server
wait $server
# A fault of the server's own would have left a stack trace here.
if grep -v -e '^The password' -e '^Listening' -e '^Draining' server.log; then exit 1; fi
