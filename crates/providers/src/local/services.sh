# shellcheck shell=sh disable=SC2154
# Lists the Services of type LoadBalancer, once one has changed since $version or $seconds have passed.
path='/api/v1/services?fieldSelector=spec.type%3DLoadBalancer'
[ -e "$KUBECONFIG" ] || exit 1
if [ -n "$version" ]; then
  pipe=/run/hullwright-services.$$
  mkfifo "$pipe"
  kubectl get --raw "$path&watch=1&resourceVersion=$version&timeoutSeconds=$seconds" >"$pipe" &
  # shellcheck disable=SC2094
  { rm "$pipe" && head -c 1 >/dev/null; } <"$pipe"
  kill "$!" 2>/dev/null || true
fi
kubectl get --request-timeout=4s --raw "$path"
