#!/usr/bin/env bash
# Run tools/on_windows.py in a Windows Python under Wine. The first run sets that up in .venv/wine.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD home=$PWD/.venv/wine

for program in wine x86_64-w64-mingw32-ld micromamba; do
    if ! command -v "$program" >/dev/null; then
        echo "$program is missing. This needs micromamba, and Debian's wine, wine64 and binutils-mingw-w64-x86-64." >&2
        exit 2
    fi
done

export WINEPREFIX=$home/prefix WINEARCH=win64 WINEDEBUG=-all
export WINEPATH="Z:$home/python;Z:$home/python/Library/bin"

if [ ! -e "$home/ready" ]; then
    rm -rf "$home"
    mkdir -p "$home"
    wine wineboot --init
    wine winecfg -v win10
    micromamba create --yes --quiet --prefix "$home/python" --platform win-64 --channel conda-forge python=3.11
    # Wine 8 lacks the DLL from which packages written in Rust get random numbers.
    printf '%s\n' 'LIBRARY bcryptprimitives.dll' EXPORTS 'ProcessPrng=advapi32.SystemFunction036' >"$home/random.def"
    x86_64-w64-mingw32-ld --shared --entry 0 "$home/random.def" -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    .venv/bin/pip install --quiet uv
    touch "$home/ready"
fi

# Later numpy and scipy call functions that Wine 8 does not have.
.venv/bin/python -m hatchling build --target wheel --directory "$home/wheel" --clean
.venv/bin/uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 --only-binary :all: \
    --target "$home/python/Lib/site-packages" --reinstall-package autograder "$home"/wheel/*.whl 'numpy==2.1.*' 'scipy<1.15'

cd "$home"
wine python/python.exe "Z:$root/tools/on_windows.py" </dev/null 2>&1 | cat
