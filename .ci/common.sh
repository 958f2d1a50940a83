# For the scripts in this folder. Each can be run alone on Debian, and leaves nothing behind but what apt installed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export LINKCHECK_TESTS_NO_SKIPS=1
scratch=$(mktemp -d)
chmod 755 "$scratch"
stop() { :; }  # A script that starts something redefines it.
trap 'stop || true; rm -rf "$scratch"' EXIT

python -m uv --version >/dev/null 2>&1 || python -m pip install -q uv
uv() { python -m uv "$@"; }

debian() {
  local missing=() sudo=
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} != 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
}

conda_forge() {
  command -v micromamba >/dev/null || { echo "$0 needs micromamba" >&2; return 1; }
  micromamba create -q -y -c conda-forge -p "$@"
}
