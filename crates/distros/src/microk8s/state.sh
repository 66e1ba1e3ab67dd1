# shellcheck shell=sh disable=SC2154
if has snap; then echo 'snapd present'; fi
present "$data/args" || exit 0
echo 'installed yes'
if present "$joins"; then echo 'joins yes'; fi
for path in "$data"/var/lock/*; do
  if present "$path"; then echo "lock ${path##*/}"; fi
done
for path in "$tokens"/*; do
  if [ -e "$path" ]; then echo "token ${path##*/}"; fi
done
listens=
if present "$backend/info.yaml"; then listens=$(sed -n 's/^Address: */dqlite /p' "$backend/info.yaml"); fi
echo "$listens"
over "$data/args/traefik/provider.yaml" -- sed -n 's/^ *- *address: */upstream /p'
over /var/lib/hullwright/microk8s-file -- sed 's/^/file /'
if has snap; then
  tolerating 'no matching snaps' snap list microk8s | sed '1{/^Name /d;}; s/^microk8s /snap /'
fi

[ ! -e "$data/var/lock/clustered.lock" ] || exit 0
# The cluster that a node starts by itself before it joins is of no interest, and slow to answer.
if [ -e "$joins" ] && [ ! -e "$data/var/lock/no-cert-reissue" ]; then
  case $listens in *127.0.0.1*) exit 0 ;; esac
fi
# Its commands refuse to run while either is so.
[ ! -e "$data/var/lock/stopped.lock" ] && [ -e "$data/credentials/client.config" ] || exit 0
is_active snap.microk8s.daemon-kubelite || exit 0
if ! answer=$(allowing any microk8s kubectl get --raw /readyz --request-timeout=5s); then
  # That tells of the API only if the program itself works.
  case $(run microk8s kubectl version --client) in
    *'Client Version'*) exit 0 ;;
    *) failed 'microk8s kubectl does not start' || exit ;;
  esac
fi
[ "$answer" = ok ] || failed 'microk8s kubectl printed something other than the answer of /readyz' || exit
echo 'ready yes'
if newer_calico >/dev/null 2>&1; then echo 'calico newer'; fi
# This takes seconds, so it is asked only where the file lists add-ons.
[ -e /etc/hullwright/microk8s-addons ] || exit 0
answer=$(ask 25 1 microk8s status --format short)
case $answer in
  *'microk8s is '*) printf '%s\n' "$answer" | sed -n 's|^.*/\(.*\): disabled$|disabled \1|p' ;;
  *) failed 'microk8s status printed something other than the status' ;;
esac
