# shellcheck shell=sh
# containerd does not sync what it notes of a pod's network. With a note that a power cut has
# emptied it can never end that pod, which so never starts again. It can with none.
for result in /var/lib/cni/results/*; do
  if [ -f "$result" ] && [ ! -s "$result" ]; then rm "$result"; fi
done

# The kubelet syncs no certificate, and does not start with one that a power cut has emptied. It
# can with the one before, and asks for a serving certificate if it has none.
for kind in client server; do
  current=/var/lib/kubelet/pki/kubelet-$kind-current.pem
  if [ ! -L "$current" ] || [ -s "$current" ]; then continue; fi
  rm "$current"
  for earlier in "${current%current.pem}"[0-9]*.pem; do
    if [ -s "$earlier" ]; then ln -sfn "$earlier" "$current"; fi
  done
done
# It makes a self-signed pair anew only if both are gone.
own=/var/lib/kubelet/pki/kubelet
if [ -e $own.crt ] || [ -e $own.key ]; then
  if [ ! -s $own.crt ] || [ ! -s $own.key ]; then rm -f $own.crt $own.key; fi
fi
