# shellcheck shell=sh
# The controller manager fills a token's Secret again once it is empty.
stored=$(api get secrets --all-namespaces --field-selector type=kubernetes.io/service-account-token \
  --output 'go-template={{range .items}}{{.metadata.namespace}} {{.metadata.name}}{{"\n"}}{{end}}')
printf '%s\n' "$stored" | while read -r namespace name; do
  [ -z "$name" ] || api --namespace "$namespace" patch secret "$name" --type merge --patch '{"data": {"token": null}}'
done
# Kubernetes' client libraries read a token's file again once a minute.
sleep 65
