# shellcheck shell=sh disable=SC2016
# A node's shutdown fails its DaemonSets' pods, and their controller waits twice as long to replace
# each next one, up to 15 minutes. So a few reboots would leave a Ready node with no kube-proxy.
revive() {
  template='{{range $pod := .items}}{{range .metadata.ownerReferences}}{{if eq .kind "DaemonSet"}}'
  template=$template'{{$pod.metadata.namespace}} {{$pod.metadata.name}} {{$pod.status.reason}}{{"\n"}}{{end}}{{end}}{{end}}'
  api get pods --all-namespaces --field-selector status.phase=Failed --output "go-template=$template" |
    while read -r namespace pod reason; do
      case $reason in Terminated | NodeShutdown) api --namespace "$namespace" delete pod --wait=false -- "$pod" ;; esac
    done
}
