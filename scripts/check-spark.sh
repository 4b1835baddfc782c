#!/usr/bin/env bash
# Runs real Apache Spark against three servers. With --install, first gets whatever is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
version=4.1.2
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/bitloom/spark-$version

source scripts/system-packages.sh
need_command java default-jre-headless
need_command python3 python3
need_jdbc_driver
install_missing "${1:-}"

if [ -z "${SPARK_HOME:-}" ]; then
  if [ ! -f "$prefix/installed" ]; then
    [ "${1:-}" = --install ] || { echo 'Set SPARK_HOME to Spark 4, or pass --install.' >&2; exit 1; }
    command -v micromamba > /dev/null || { echo 'Installing Spark needs micromamba. Or set SPARK_HOME.' >&2; exit 1; }
    rm -rf "$prefix"
    # The package holds Spark's jars and py4j. Its dependencies serve only parts of PySpark that are not used here.
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge --no-deps "pyspark=$version"
    touch "$prefix/installed"
  fi
  SPARK_HOME=$(dirname "$(find "$prefix" -type d -path '*/pyspark/jars' -print -quit)")
fi

SPARK_HOME=$SPARK_HOME BITLOOM_JDBC_JAR=$jdbc_driver node scripts/run.js test/spark/check.ts
