# shellcheck shell=bash
# Sourced by the other scripts: makes this machine fit to run local clusters.

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    sudo --preserve-env=http_proxy,https_proxy,no_proxy,HTTP_PROXY,HTTPS_PROXY,NO_PROXY,SSL_CERT_FILE,CONDA_CHANNEL_ALIAS,HULLWRIGHT_CACHE,HULLWRIGHT_HOME,HULLWRIGHT_OFFLINE,HULLWRIGHT_DEBIAN_MIRROR "$@"
  fi
}

# Each argument is PROGRAM or PROGRAM:DEBIAN_PACKAGE.
install_missing() {
  local need packages=()
  for need; do
    PATH=$PATH:/usr/sbin:/sbin command -v "${need%:*}" >/dev/null || packages+=("${need#*:}")
  done
  ((${#packages[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "error: this needs ${packages[*]} (Debian's names); install them and run it again" >&2
    exit 1
  fi
  echo "Installing ${packages[*]}" >&2
  # One broken third-party source should not stop us.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
}

# install_conda_package NAME:SHA256 FOLDER [TAR_FLAG...]
install_conda_package() {
  local channel=${CONDA_CHANNEL_ALIAS:-https://conda.anaconda.org} name=${1%:*} folder=$2
  [[ -e $folder/$name.installed ]] && return
  install_missing curl unzip zstd
  echo "Installing $name in $folder" >&2
  mkdir -p "$folder"
  curl -fsSL --retry 3 -o "$folder/$name.conda" "${channel%/}/conda-forge/linux-64/$name.conda"
  sha256sum --check --quiet <<<"${1#*:}  $folder/$name.conda"
  unzip -p "$folder/$name.conda" "pkg-$name.tar.zst" | tar -x --zstd -C "$folder" --exclude info "${@:3}"
  rm "$folder/$name.conda"
  touch "$folder/$name.installed"
}

# hullwright itself never loads a module on its host; it only says which are missing.
prepare_host() {
  install_missing cc:build-essential runc ip:iproute2 mmdebstrap "$@"
  local module
  for module in overlay veth bridge br_netfilter nf_tables; do
    if [[ -e /proc/modules && ! -d /sys/module/$module ]]; then
      echo "Loading the kernel module $module, until the next boot" >&2
      as_root modprobe "$module" || true
    fi
  done
}

# Cargo builds as the user, and runs what it built as root.
cargo_as_root() {
  local runner=()
  ((EUID == 0)) || runner=(--config "target.'cfg(all())'.runner=['sudo','--preserve-env','--set-home']")
  cargo "${runner[@]}" "$@"
}

python_folder() {
  echo "${HULLWRIGHT_CACHE:-$HOME/.cache/hullwright}/python"
}

python_tool() {
  "$(python_folder)/bin/python" -m "$@"
}

# install_python REQUIREMENTS FOLDER
install_python() {
  cmp -s "$1" "$2/requirements.txt" && return
  echo "Installing $1 in $2" >&2
  python3 -c 'import ensurepip' 2>/dev/null || install_missing ensurepip:python3-venv
  python3 -m venv "$2"
  "$2/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$1"
  cp "$1" "$2/requirements.txt"
}

# The stand-in clouds and Ansible, in a virtual environment that the tests find by its variable.
prepare_python() {
  HULLWRIGHT_TEST_PYTHON=$(python_folder)
  export HULLWRIGHT_TEST_PYTHON PATH=$PATH:$HULLWRIGHT_TEST_PYTHON/bin
  install_python crates/lab/clouds/requirements.txt "$HULLWRIGHT_TEST_PYTHON"
}

# The usual limit is enough for four.
make_room_for_many_nodes() {
  inotify_limit=/proc/sys/fs/inotify/max_user_instances
  usual_inotify_limit=$(<"$inotify_limit")
  ((usual_inotify_limit < 1024)) || return 0
  echo "Raising fs.inotify.max_user_instances until this ends" >&2
  trap 'as_root tee "$inotify_limit" <<<"$usual_inotify_limit" >/dev/null' EXIT
  as_root tee "$inotify_limit" <<<1024 >/dev/null
}
