#!/usr/bin/env bash
# Installs Python {{ python }} and the pinned packages under {{ prefix }}. The system's python3 stays as it is.
set -euo pipefail
trap 'echo "setup.sh FAILED at line $LINENO: $BASH_COMMAND" >&2' ERR
umask 022  # submissions run as another user, who must be able to read Python
here=$(cd "$(dirname "$0")" && pwd)
[ -d "$here/{{ files }}" ] || here=/autograder/source
bundle=$here/{{ files }}
prefix={{ prefix }}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null && command -v python3 >/dev/null; then
    echo "setup.sh needs python3 3.10 or later, and this image has $(python3 -V). Choose Ubuntu 22.04 or later as the base image." >&2
    exit 1
fi
if ! python3 -m pip --version >/dev/null 2>&1 || ! python3 -c 'import ctypes; ctypes.CDLL("libseccomp.so.2")'; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends python3-pip libseccomp2 ca-certificates
    apt-get clean
fi

# rattler is a conda client in one wheel. It fetches conda-forge's Python, and is then thrown away.
python3 -m pip install --quiet --only-binary :all: --target "$work/tools" py-rattler==0.30.2
rm -rf "$prefix"
RATTLER_CACHE_DIR=$work/cache PYTHONPATH=$work/tools python3 - "$prefix" <<'PYTHON'
import asyncio, os, sys
import rattler

async def main():
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["python {{ python }}.*"], virtual_packages=machine)
    await rattler.install(packages, sys.argv[1], show_progress=False)

asyncio.run(main())
os._exit(0)  # rattler's threads can crash an interpreter that shuts down around them
PYTHON

library=$prefix/lib/python{{ python }}
pip=$(echo "$library"/ensurepip/_bundled/pip-*.whl)/pip
install() { "$prefix/bin/python" "$pip" install --quiet --no-compile "$@"; }
if ! install --only-binary :all: --requirement "$bundle/requirements.txt"; then
    echo "A pinned package has no wheel for Python {{ python }} here. Trying newer versions, and source code." >&2
    sed 's/==/>=/' "$bundle/requirements.txt" >"$work/requirements.txt"
    install --prefer-binary --requirement "$work/requirements.txt"
fi

# Nothing is compiled, embedded or documented here, and no package's own tests run.
rm -rf "$prefix"/{include,man,share/{doc,info,man,terminfo}} "$prefix"/lib/{*.a,libpython*,tcl*,tk*,libtcl*,libtk*}
rm -rf "$library"/{ensurepip,idlelib,test,tkinter,turtledemo}
find "$library/site-packages" -type d -name tests -prune -exec rm -rf {} +
rm -rf "$library"/site-packages/jedi/third_party  # type stubs, for completing names

# No run should have to compile, and a submission's user could not store the result.
cd "$bundle"
"$prefix/bin/python" -m compileall -q -j 0 -x '^\./(support|solution)/' "$library/site-packages" .

# Grade the solution, so that whatever is amiss with this image shows now, and not in a student's score.
mkdir "$work"/{submission,results}
ln -s "$here" "$work/source"
cp -r {{ solution }} "$work/submission"
AUTOGRADER_NO_ISOLATION=1 "$prefix/bin/python" -m autograder.grade.gradescope "$work" --expect-full-marks
chmod -R go-rwx "$here/files"
