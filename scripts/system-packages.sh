# Sourced by the checks that need programs from Debian: say what is needed, then call install_missing.
missing=()
jdbc_driver=${BITLOOM_JDBC_JAR:-/usr/share/java/postgresql.jar}

# need_command <command> <package>
need_command() {
  command -v "$1" > /dev/null || missing+=("$2")
}

need_jdbc_driver() {
  [ -f "$jdbc_driver" ] || missing+=(libpostgresql-jdbc-java)
}

# Installs only if given --install. Otherwise it names what is missing, and fails.
install_missing() {
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$1" = --install ] || { echo "Install ${missing[*]}, or pass --install." >&2; exit 1; }
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" > /dev/null
}
