# SPDX-License-Identifier: GPL-3.0-or-later
# shellcheck shell=bash
# The steps that the scripts share. Sourcing this file moves to the root of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# A package whose name differs between releases is listed as "NAME | NAME".
build_packages=(
    g++ cmake ninja-build pkg-config
    gnuradio gnuradio-dev "libvolk-dev | libvolk2-dev" libfftw3-dev
    pybind11-dev libboost-program-options-dev libboost-test-dev libspdlog-dev
    libsoapysdr-dev libzmq3-dev libpcap-dev
    python3-dev python3-numpy python3-scipy python3-matplotlib python3-tqdm python3-soundfile
    python3-pyqt5 python3-pyqtgraph python3-zmq fonts-dejavu-core
)

is_installed() {
    local names
    IFS="| " read -ra names <<<"$1"
    [[ $(dpkg-query -Wf '[${db:Status-Status}]' "${names[@]}" 2>&1) == *"[installed]"* ]]
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing: ${missing[*]}"
    as_root apt-get update
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get satisfy --yes --no-install-recommends "${missing[@]}"
}

# One job for each core, as long as each has the 2 GiB that a compiler can take.
job_count() {
    local cores by_memory
    cores=$(nproc)
    by_memory=$(awk '/^MemTotal/ { print int($2 / 2^21) }' /proc/meminfo)
    echo $((by_memory < 1 ? 1 : by_memory < cores ? by_memory : cores))
}

# Tools that Debian lacks go into .venv. It sees the system's packages, so that they
# work with the NumPy that GNU Radio uses.
install_from_pypi() {
    install_missing python3-venv
    [[ -x .venv/bin/pip ]] || /usr/bin/python3 -m venv --system-site-packages .venv
    .venv/bin/pip install --quiet --disable-pip-version-check "$@"
}

configure() {
    cmake -S . -B build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
}

install_and_build() {
    install_missing "${build_packages[@]}"
    configure
    cmake --build build --parallel "$(job_count)"
}
