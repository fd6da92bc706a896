#!/usr/bin/env bash
# Runs cjvalpy, the official CityJSON validator, on each file named, and fails unless it has nothing to say.
# No release that knows CityJSON 2.0 has a wheel for Linux, so there its Windows wheel runs under Wine.
# That needs wine and micromamba. The first run fills the folder CJVAL_HOME.
set -euo pipefail

python=(python3)
if ! python3 -c "import cjvalpy" 2>/dev/null; then
    home=${CJVAL_HOME:-$HOME/.cache/cjval}
    if [ ! -d "$home/python/Lib/site-packages/cjvalpy" ]; then
        micromamba create -q -y -p "$home/python" --platform win-64 -c conda-forge python=3.11
        python3 -m pip install -q --target "$home/python/Lib/site-packages" \
            --platform win_amd64 --python-version 3.11 --only-binary :all: cjvalpy==0.4.1
    fi
    export WINEPREFIX=$home/wine WINEDEBUG=-all
    python=(wine "$home/python/python.exe")
fi

"${python[@]}" -X utf8 - "$@" <<'PYTHON' 2>&1 | cat
import pathlib, sys, cjvalpy

faults = 0
for path in sys.argv[1:]:
    validator = cjvalpy.CJValidator([pathlib.Path(path).read_text("utf-8")])
    is_clean = validator.validate() and "has warnings" not in validator.get_report()
    print(f"{path}: valid" if is_clean else f"{path}:\n{validator.get_report()}")
    faults += not is_clean
sys.exit(bool(faults))
PYTHON
