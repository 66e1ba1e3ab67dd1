# shellcheck shell=sh
# Asking a large program its version is most of a probe's time, so the run's last answer stands
# for as long as the files do.
stamp="stamp $(for program in kubeadm kubelet kubectl containerd; do command -v "$program"; done | xargs -r stat -Lc '%i.%s.%Z' | xargs)"
case ${remembered:-} in
  "$stamp
"*) printf '%s' "$remembered" && exit ;;
esac
echo "$stamp"
