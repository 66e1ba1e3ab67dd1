#!/bin/sh
# Unpacks the Debian packages that the real snap has counterparts of, unless that is done.
set -eu
mirror=${MIRROR:?}
folder=$1 keys=$2
umask 022
exec 9>"$folder.lock"
flock 9
[ ! -d "$folder" ] || exit 0
scratch=$folder.partial
rm -rf "$scratch"
mkdir -p "$scratch/lists/partial" "$scratch/parts"
cd "$scratch"
cp "$keys" keys.gpg
: >status
for suite in bookworm trixie; do
  echo "deb [signed-by=$scratch/keys.gpg] $mirror $suite main"
done >sources.list
get() {
  apt-get -qq -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State="$scratch" -o Dir::State::status="$scratch/status" -o Dir::Cache="$scratch" \
    -o APT::Sandbox::User=root -o Acquire::Languages=none "$@"
}
# unpack NAME PACKAGE...
unpack() {
  name=$1
  shift
  get download "$@"
  for package in ./*.deb; do dpkg-deb --extract "$package" "parts/$name"; done
  rm ./*.deb
}
get update
unpack openssl-3.0 openssl/bookworm libssl3/bookworm
unpack dqlite go-dqlite/trixie libdqlite0/trixie libuv1t64/trixie
rm -rf parts/*/usr/share
mv parts "$folder"
rm -rf "$scratch"
