# Sourced by the checks that try real clients. Needs $root, the repository.

# Prints the port of the server with this process id and log, once it listens.
await_port() {
  until grep -qs Listening "$2"; do
    kill -0 "$1" 2> /dev/null || { cat "$2" >&2; exit 1; }
    sleep 0.1
  done
  sed -n 's/^Listening.*://p' "$2"
}

# Builds Bitloom, serves a new database from a temporary folder, and points libpq's variables at it.
start_server() {
  (cd "$root" && node scripts/build.js)
  work=$(mktemp -d)
  cd "$work"
  env -u BITLOOM_PASSWORD node "$root/dist/cli.js" serve shop.db --pg-port 0 2> server.log &
  server=$!
  trap 'kill $server 2> /dev/null || true; wait; rm -rf "$work"' EXIT
  PGPORT=$(await_port $server server.log)
  PGPASSWORD=$(cat shop.db/server-password)
  export PGHOST=127.0.0.1 PGPORT PGUSER=ann PGPASSWORD PGDATABASE=shop PGCLIENTENCODING=UTF8 LC_ALL=C
}

stop_server() {
  kill $server
  wait $server
  # A fault of the server's own would have left a stack trace here.
  if grep -v -e '^The password' -e '^Listening' -e '^Draining' server.log; then exit 1; fi
  cd "$root"
  rm -rf "$work"
}
