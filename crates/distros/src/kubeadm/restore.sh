# shellcheck shell=sh disable=SC2154
systemctl stop kubelet
end_static_pods kube-apiserver kube-controller-manager kube-scheduler etcd
if [ -d "$staging/pki" ]; then
  if [ -z "$has_that_ca" ]; then
    # The control plane is then built anew, around the backup's authorities.
    end_containers
    spare_declared
    move_kubernetes_aside
    put_back_declared
    move_aside /var/lib/kubelet/pki
    move_aside /var/lib/hullwright/next-ca
    move_aside /var/lib/hullwright/next-sa
    # One from the middle of a rotation holds two, of which the first is the key's.
    sed -i '/-END CERTIFICATE-/q' "$staging/pki/ca.crt"
  elif [ -s /etc/kubernetes/pki/sa.key ] && [ -s /etc/kubernetes/pki/sa.pub ]; then
    # The pods that run have tokens of this one, which may be newer.
    cp /etc/kubernetes/pki/sa.key /etc/kubernetes/pki/sa.pub "$staging/pki"
  fi
  move_aside "$kept"
  mv "$staging/pki" "$kept"
fi
restore_keys
move_aside /var/lib/etcd/member
install -d -m 700 /var/lib/etcd
# The folder may be a disk of its own, so only the last step is a rename.
rm -rf /var/lib/etcd/member.new
mv "$staging/data/member" /var/lib/etcd/member.new
sync --file-system /var/lib/etcd
mv /var/lib/etcd/member.new /var/lib/etcd/member
rm -r "$staging"
if [ -e /etc/kubernetes/kubelet.conf ]; then systemctl start kubelet; fi
