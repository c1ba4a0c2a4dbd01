# shellcheck shell=bash
# Sourced by `serve` and `test`: a virtual environment that sets itself up.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
python_version=$(tr -d '[:space:]' <"$root/.python-version")

fail() {
    echo "$*" >&2
    exit 1
}

# Install Debian packages, with sudo if need be.
install_packages() {
    command -v apt-get >/dev/null || fail "Install $*, put it on the PATH, and run this again."
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    echo "Installing $* with apt-get." >&2
    "${apt[@]}" update
    "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

# Print the path of the Python that .python-version names. A later one may have no onnxruntime.
find_python() {
    local name check="import sys; '%d.%d' % sys.version_info[:2] == '$python_version' or sys.exit(1)"
    for name in ${PYTHON:+"$PYTHON"} "python$python_version" python3; do
        # The variable is for pyenv, which sees .python-version only from inside the checkout.
        PYENV_VERSION=$python_version "$name" -c "$check; print(sys.executable)" 2>/dev/null && return
    done
    fail "hyst needs Python $python_version. Install it, or set PYTHON to its path."
}

# Enter the environment in the directory $1. The function $2 fills it when it is new, was left half
# done, has been moved, or is older than what it was installed from.
enter_environment() {
    local directory=$root/$1 python stamp
    stamp="$directory $python_version $(cat "$root/pyproject.toml" "$0" | cksum)"
    # Python's own cache makes every later start several times quicker.
    unset PYTHONDONTWRITEBYTECODE
    if [[ ! -x $directory/bin/python || $(cat "$directory/stamp" 2>/dev/null) != "$stamp" ]]; then
        python=$(find_python)
        # Debian and Ubuntu package this part of Python separately.
        "$python" -c 'import ensurepip' 2>/dev/null || install_packages "python$python_version-venv"
        echo "Setting up $directory. This happens once." >&2
        "$python" -m venv --clear "$directory"
        PATH=$directory/bin:$PATH "$2"
        echo "$stamp" >"$directory/stamp"
    fi
    export PATH=$directory/bin:$PATH
}

# Compiling is left to the first import, since most of what is installed is never imported.
pip_install() {
    python -m pip install -qq --no-compile --disable-pip-version-check "$@"
}
