# shellcheck shell=bash
# Sourced by scripts/test: upstream's programs for the long scenarios, and the Go that builds them.

GO_PACKAGE=go-1.26.3-h1a1113d_0:79ca91d63d14f0eb151a6e3e199b880e277e8485083f7001321b6c3178f877da
MINIO_PACKAGE=minio-server-2025.01.20.14.49.07-hbcca054_1:64ec235861580506d91aea596e7459afe2587322567246a35b247318606db43b

prepare_go() {
  # This fails with no Go, and with one that is too old for the modules and cannot fetch a newer.
  go list -C crates/lab/parts/containerd -m &>/dev/null && return
  local folder=${HULLWRIGHT_CACHE:-$HOME/.cache/hullwright}/go
  install_conda_package "$GO_PACKAGE" "$folder"
  export PATH=$folder/go/bin:$PATH
}

# build_parts CACHE
build_parts() {
  local module
  prepare_go
  for module in crates/lab/parts/*/; do
    as_root env PATH="$PATH" GOPROXY="$(go env GOPROXY)" \
      crates/lab/parts/build.sh "$1" "$(basename "$module")" >/dev/null
  done
}

# A real S3 server, for the scheduled backups.
prepare_minio() {
  local folder=${HULLWRIGHT_CACHE:-$HOME/.cache/hullwright}/minio
  install_conda_package "$MINIO_PACKAGE" "$folder"
  export PATH=$folder/bin:$PATH
}
