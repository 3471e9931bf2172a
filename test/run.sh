#!/usr/bin/env bash
# Runs all three kinds of test on a finished build, even if one kind fails.
# Usage: run.sh BUILD_DIR
set -uo pipefail

tests=$(realpath "$(dirname "$0")")
build=$(realpath "${1:?usage: run.sh BUILD_DIR}")
reports=$build/test/reports
python=$build/venv/bin/python
export DLC_BUILD_DIR=$build PYTHONPATH=$tests/../runtime/python
rm -rf "$reports"
mkdir -p "$reports"

status=0
"$(<"$build/test/llvm-tools-dir.txt")/lit" "-Dbuild=$build" "$tests" --succinct \
  --verbose --no-progress-bar --xunit-xml-output "$reports/lit.xml" || status=1
ctest --test-dir "$build/test" --parallel "$(nproc)" --progress --no-tests=error \
  --output-on-failure --output-junit "$reports/unit.xml" || status=1
"$python" -m pytest "$tests" --quiet -ra --numprocesses "$(nproc)" --dist worksteal \
  --junit-xml "$reports/python.xml" || status=1

"$python" "$tests/summarize.py" "$reports"/{lit,unit,python}.xml
exit $status
