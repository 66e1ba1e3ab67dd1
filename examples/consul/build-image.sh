#!/bin/sh
# Packs conda-forge's Consul, a static program, as image.tar beside this script. Needs micromamba.
set -eu
version=1.7.3
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

micromamba create --quiet --yes --prefix "$work/conda" --channel conda-forge "consul=$version"
pack() { tar --create --mtime=@0 --owner=0 --group=0 --mode=755 --file "$@"; }
pack layer.tar --directory conda bin/consul
cat >config.json <<END
{
  "architecture": "amd64",
  "os": "linux",
  "config": {"Env": ["PATH=/bin"], "Entrypoint": ["consul"]},
  "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <layer.tar | cut -c -64)"]}
}
END
cat >manifest.json <<END
[{"Config": "config.json", "RepoTags": ["example.test/consul:$version"], "Layers": ["layer.tar"]}]
END
pack "$here/image.tar" manifest.json config.json layer.tar
echo "Wrote $here/image.tar"
