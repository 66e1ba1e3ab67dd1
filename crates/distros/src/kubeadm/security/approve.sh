# shellcheck shell=sh disable=SC2016
export LC_ALL=C
kubectl='kubectl --kubeconfig /etc/kubernetes/admin.conf --cache-dir /run/hullwright/kubectl --request-timeout 20s'
api() { $kubectl "$@"; }
# Leaves `waiting USER NAME REQUEST` or `issued USER` for each in $requests.
read_requests() {
  waiting='{{if not .status.conditions}}waiting {{urlquery .spec.username}} {{urlquery .metadata.name}} {{.spec.request}}{{"\n"}}{{end}}'
  issued='{{if .status.certificate}}issued {{urlquery .spec.username}}{{"\n"}}{{end}}'
  requests=$(api get csr --field-selector spec.signerName=kubernetes.io/kubelet-serving \
    --output "go-template={{range .items}}$waiting$issued{{end}}")
}

# Prints a request's alternative names, and `other` for any that is not a plain name or IPv4 address.
# They are read from their bytes, since in openssl's text one name could pose as the end of the list.
names_in() {
  openssl asn1parse | awk '
    function byte(at) { return 16 * index(digits, substr(hex, 2 * at + 1, 1)) + index(digits, substr(hex, 2 * at + 2, 1)) - 17 }
    BEGIN { digits = "0123456789ABCDEF" }
    /:X509v3 Subject Alternative Name *$/ { is_next = 1; next }
    !is_next || / BOOLEAN / { next }
    {
      is_next = 0; hex = $0
      if (!sub(/.* OCTET STRING +\[HEX DUMP\]:/, "", hex) || byte(0) != 48) { print "other"; next }
      for (at = byte(1) < 128 ? 2 : byte(1) - 126; 2 * at < length(hex); at += 2 + size) {
        size = byte(at + 1); name = ""
        for (i = 0; i < size; i++) {
          code = byte(at + 2 + i)
          name = name (byte(at) == 135 ? (i ? "." : "") code : code > 32 ? sprintf("%c", code) : "?")
        }
        if (byte(at) == 135 && size == 4) print "IP:" name
        else if (byte(at) == 130 && size < 128 && name ~ /^[a-z0-9.-]+$/) print "DNS:" name
        else print "other"
      }
    }'
}

# is_allowed NAME PATTERN...
is_allowed() {
  name=$1
  shift
  for pattern; do [ "$name" != "$pattern" ] || return 0; done
  # Only its very own may also be the API's, or look like a Service's.
  case $name in
    *.svc | *.svc.* | IP:10.* | IP:127.* | IP:169.254.* | IP:192.168.* | IP:172.1[6-9].* | IP:172.2?.* | IP:172.3[01].*) return 1 ;;
  esac
  if openssl x509 -in /etc/kubernetes/pki/apiserver.crt -noout -text | tr -d ' ' | tr , '\n' | sed 's/^IPAddress/IP/' |
    grep -qxF "$name"; then return 1; fi
  for pattern; do
    if [ "$pattern" = IP:public ]; then pattern='IP:*'; fi
    # shellcheck disable=SC2254
    case $name in $pattern) return 0 ;; esac
  done
  return 1
}

# is_own NODE REQUEST PATTERNS
is_own() (
  set -f
  # The subject, and then the request as openssl has understood it.
  read=$(printf '%s' "$2" | base64 -d | openssl req -subject -nameopt RFC2253) || exit
  case $read in "subject=CN=system:node:$1,O=system:nodes
-----BEGIN "*) ;; *) exit 1 ;; esac
  names=$(printf '%s\n' "$read" | sed 1d | names_in)
  [ -n "$names" ] || exit
  # shellcheck disable=SC2086
  for name in $names; do is_allowed "$name" $3 || exit; done
)

# Approves each of $requests that one of our nodes has made for itself, and prints those nodes.
approve() {
  waiting=$(printf '%s\n' "$requests" | grep '^waiting ') || return 0
  listed=$(api --namespace kube-system get configmap hullwright-node-names \
    --output 'go-template={{range $node, $names := .data}}{{$node}} {{$names}}{{"\n"}}{{end}}') || return
  fit=$(printf '%s\n' "$waiting" | while read -r _ user request encoded; do
    node=${user#system%3Anode%3A}
    patterns=$(printf '%s\n' "$listed" | awk -v node="$node" '$1 == node { $1 = ""; print }')
    case $request in *[!a-z0-9.-]* | -*) continue ;; esac
    if [ "$node" != "$user" ] && [ -n "$patterns" ] && is_own "$node" "$encoded" "$patterns"; then echo "$request $node"; fi
  done)
  [ -n "$fit" ] || return 0
  # After its first five, a kubectl takes 0.4 s for each.
  # shellcheck disable=SC2086
  printf '%s\n' "$fit" | cut -d' ' -f1 | xargs -n 5 -P 4 $kubectl certificate approve >/dev/null || return
  printf '%s\n' "$fit" | cut -d' ' -f2
}

# await_certificates SECONDS NODE...
await_certificates() {
  deadline=$(($(date +%s) + $1))
  shift
  round=0 nl='
'
  while :; do
    round=$((round + 1))
    read_requests || requests=
    approved=$(approve) || true
    for node; do
      shift
      case $nl$approved$nl in *"$nl$node$nl"*) continue ;; esac
      # The timer may have been quicker. A request may also be that of an earlier machine of this name.
      case $nl$requests$nl in *"${nl}issued system%3Anode%3A$node$nl"*)
        api get --raw "/api/v1/nodes/$node/proxy/healthz" >/dev/null 2>&1 && continue
        ;;
      esac
      set -- "$@" "$node"
      [ $((round % 8)) = 0 ] || continue
      # A new machine may ask for the address that its Node still had, and then wait 15 minutes.
      # With that request gone, it asks again.
      for request in $(printf '%s\n' "$requests" | awk -v user="system%3Anode%3A$node" '$1 == "waiting" && $2 == user { print $3 }'); do
        api delete csr -- "$request" >/dev/null || true
      done
    done
    [ $# -gt 0 ] || return 0
    if [ "$(date +%s)" -gt "$deadline" ]; then
      echo "no request for a serving certificate has come from $*, or it has names that are not the node's own"
      return 1
    fi
    sleep 0.5
  done
}
