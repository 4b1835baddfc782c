# Sourced by the checks that install the package outside the checkout. Needs $root, the repository.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Makes the tarball that would be published, and names it in $tarball.
pack() {
  (cd "$root" && npm pack --loglevel=error --pack-destination "$work")
  tarball=$(echo "$work"/bitloom-*.tgz)
}

# enter_project <what to install>
enter_project() {
  echo "Installing from $1, on Node $(node --version)"
  cd "$(mktemp -d "$work/project-XXXX")"
  echo '{ "private": true, "type": "module", "allowScripts": { "roaring": true } }' > package.json
  npm install --loglevel=error "$1"
}
