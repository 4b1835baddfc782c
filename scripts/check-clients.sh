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

source "$root/scripts/test-server.sh"
start_server
psql --no-psqlrc --echo-all < "$clients/psql.sql" 2>&1 | sed 's/ *$//' | diff -u "$clients/psql.out" -
echo 'psql: passed'
java -cp "$jdbc_driver" "$clients/Jdbc.java"
stop_server
