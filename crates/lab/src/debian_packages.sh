#!/bin/sh
# Downloads into a host's /var/tmp/packages what it lacks of some of Debian's packages.
set -eu
mirror=${MIRROR:?}
host=$1 state=$2
shift 2
mkdir -p "$state/lists/partial" "$host/var/tmp/packages/partial"
cp "$host/usr/share/keyrings/debian-archive-keyring.gpg" "$state/keys.gpg"
# apt would resolve a path through /proc to this machine's own.
cp "$host/var/lib/dpkg/status" "$state/status"
echo "deb [signed-by=$state/keys.gpg] $mirror trixie main" >"$state/sources.list"
get() {
  apt-get -qq -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State="$state" -o Dir::State::status="$state/status" -o APT::Sandbox::User=root \
    -o Dir::Cache="$state" -o Dir::Cache::Archives="$host/var/tmp/packages" "$@"
}
get update
get --download-only --no-install-recommends -y install "$@"
