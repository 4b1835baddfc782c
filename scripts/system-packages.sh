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

# is_unpacked <folder> <package>...
is_unpacked() {
  [ "$(cat "$1/unpacked" 2> /dev/null)" = "${*:2}" ]
}

# unpack_debian_with_apt <suite> <folder> <package>...
# Unpacks packages of any Debian release, and all that they need, into a folder. It uses this machine's own apt settings
# and mirror. Returns a failure, never exits.
unpack_debian_with_apt() {
  local suite=$1 folder=$2 state=$2/apt mirror archive
  shift 2
  if is_unpacked "$folder" "$@"; then return 0; fi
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
