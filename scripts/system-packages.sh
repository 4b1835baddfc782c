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

# unpack_debian_with_apt <suite> <folder> <package>...
# Like unpack_debian, but under this machine's own apt settings, which mmdebstrap ignores. Returns a failure, never exits.
unpack_debian_with_apt() {
  local suite=$1 folder=$2 state=$2/apt mirror archive
  shift 2
  [ "$(cat "$folder/unpacked" 2> /dev/null)" != "$*" ] || return 0
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/$' | sed -n 1p) || return
  rm -rf "$folder"
  mkdir -p "$state/lists/partial" "$state/archives/partial" && touch "$state/status" || return
  echo "deb $mirror $suite main" > "$state/sources.list"
  local apt=(timeout 90 apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::Status=$state/status" -o "Dir::Cache=$state")
  "${apt[@]}" update && "${apt[@]}" install --download-only --no-install-recommends "$@" || return
  for archive in "$state"/archives/*.deb; do dpkg-deb --extract "$archive" "$folder" || return; done
  rm -rf "$state"
  ln -s usr/lib usr/lib64 "$folder" && echo "$*" > "$folder/unpacked"
}
