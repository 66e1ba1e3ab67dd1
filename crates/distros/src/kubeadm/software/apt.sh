# shellcheck shell=sh disable=SC2154
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
apt_install() {
  patiently dpkg --force-confold --configure --pending
  patiently apt-get -qq -y --no-remove --no-install-recommends -o Dpkg::Options::=--force-confold install "$@"
}
# One broken source of the host's should not stop us; a package that is missing for it will.
refresh_system() {
  [ "${refreshed-}" ] || patiently apt-get -qq update || true
  refreshed=yes
}
install_plain() {
  refresh_system
  apt_install "$@"
}
offered() {
  refresh_system
  apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9]*:\)\{0,1\}\([0-9].*\)/\2/p'
}
# The repository is tried alone first, so that a bad one never breaks the host's `apt update`.
trust_repository() {
  choose_key Release.key
  chmod a+rX "$work" "$work/best.gpg"
  printf 'deb [signed-by=%s] %s/ /\n' "$work/best.gpg" "$repository" >"$work/alone.list"
  patiently apt-get -qq update --error-on=any --no-list-cleanup \
    -o Dir::Etc::SourceList="$work/alone.list" -o Dir::Etc::SourceParts=- ||
    refused "apt does not accept $repository, for the reason above."
  put "$keyring" 644 <"$work/best.gpg"
  look_again
}
# Takes packages' names, and then apt's options.
apt_install_exactly() {
  names=$1
  shift
  for name in $names; do
    offers=$(apt-cache madison "$name" | awk '{ print $3 }')
    exact=$(printf '%s\n' "$offers" | awk -F- -v wanted="$version" '$1 == wanted { print; exit }')
    [ "$exact" ] || fail "$repository has no $name $version; it has: $(printf '%s' "${offers:-none}" | tr '\n' ' ')"
    set -- "$@" "$name=$exact"
  done
  apt_install --reinstall --allow-downgrades --allow-change-held-packages "$@"
}
install_held() {
  apt_install_exactly "$*"
  hold "$@"
}
# Not into apt's own cache, which its daily job may empty.
download() {
  mkdir -p "$staged/partial"
  apt_install_exactly "$*" -o Dir::Cache::Archives="$staged" --download-only
}
install_downloaded() {
  apt_install_exactly "$*" -o Dir::Cache::Archives="$staged"
  hold "$@"
}
hold() {
  patiently apt-mark hold "$@"
}
install_if_offered() {
  [ -z "$(apt-cache madison "$1")" ] || apt_install "$1"
}
