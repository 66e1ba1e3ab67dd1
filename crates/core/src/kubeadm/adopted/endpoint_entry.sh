# shellcheck shell=sh
# The address and name of the API's endpoint, if someone else put them in the hosts file.
name=$(sed -n 's|^ *server: https://\([^:/]*\).*|\1|p' /etc/kubernetes/admin.conf)
[ -n "$name" ] && grep -vF '# hullwright' /etc/hosts | sed 's/#.*//' | grep -F -- "$name" | while read -r address names; do
  for known in $names; do
    if [ "$known" = "$name" ]; then echo "$address $name" && exit; fi
  done
done
