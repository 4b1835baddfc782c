#!/usr/bin/env bash
# Tries the explorer in Chromium. With --install, first gets it from Debian if it is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

source scripts/system-packages.sh
need_command chromium chromium
install_missing "${1:-}"

npx vitest run --config test/browser/vitest.config.js
