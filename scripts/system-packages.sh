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

# unpack_debian <--install or ''> <suite> <packages, with commas> <folder>
# Unpacks packages of any Debian release, and all that they need, into a folder. It uses the mirror that apt does.
unpack_debian() {
  [ "$(cat "$4/unpacked" 2> /dev/null)" != "$3" ] || return 0
  [ "$1" = --install ] || { echo "Pass --install to get $3 from Debian $2." >&2; exit 1; }
  need_command mmdebstrap mmdebstrap
  install_missing "$1"
  local mirror
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$')
  rm -rf "$4"
  mkdir -p "$4"
  mmdebstrap --quiet --mode=chrootless --variant=extract --include="$3" "$2" "$4" "deb $mirror $2 main"
  echo "$3" > "$4/unpacked"
}
