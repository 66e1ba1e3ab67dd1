# shellcheck shell=sh
# Until then, etcd's file and every snapshot of it hold each Secret as it was stored before.
if ! etcd_process >/dev/null; then
  echo 'etcd does not run here, so compacting it is left to you'
  exit
fi
revision=$(etcdctl endpoint status --write-out json | sed -n 's/.*"revision":\([0-9]*\).*/\1/p')
said=$(etcdctl --command-timeout 5m compaction --physical "$revision" 2>&1) ||
  case $said in *'has been compacted'*) ;; *) echo "$said" && exit 1 ;; esac
etcdctl --command-timeout 5m defrag
