#!/usr/bin/env bash
# Run tools/on_windows.py under Wine, in the oldest Python that students may have.
# The first run sets that up in .venv/wine.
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
# numpy needs conda's own C runtime, and a crash must not wait for a debugger.
export WINEDLLOVERRIDES='ucrtbase=n,b;winedbg.exe=d'
export WINEPATH="Z:$home/python;Z:$home/python/Library/bin"

if [ ! -e "$home/ready" ]; then
    rm -rf "$home"
    mkdir -p "$home"
    wine wineboot --init
    wine winecfg -v win10
    micromamba create --yes --quiet --prefix "$home/python" --platform win-64 --channel conda-forge python=3.13
    # Wine 8 lacks the DLL from which packages written in Rust get random numbers.
    printf '%s\n' 'LIBRARY bcryptprimitives.dll' EXPORTS 'ProcessPrng=advapi32.SystemFunction036' >"$home/random.def"
    x86_64-w64-mingw32-ld --shared --entry 0 "$home/random.def" -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    # Nor has it what these two call. Python does without them.
    rm "$home/python/DLLs/_wmi.pyd"
    echo 'import _winapi; del _winapi.CopyFile2' >"$home/python/Lib/site-packages/wine.pth"
    .venv/bin/pip install --quiet uv
    touch "$home/ready"
fi

.venv/bin/python -m zipfile --extract dist/naive-bayes/student.zip "$home/student"
.venv/bin/uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.13 --only-binary :all: \
    --target "$home/python/Lib/site-packages" --requirement "$home/student/requirements.txt" nbclient ipykernel

cd "$home"
wine python/python.exe "Z:$root/tools/on_windows.py" </dev/null 2>&1 | cat
