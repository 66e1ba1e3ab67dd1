#!/bin/sh
# Installs cloud-init over the node image, and keeps the difference as $folder/layer.
set -eu
image=$1 folder=$2 download=$3 console=$4
umask 022
chmod 700 "$folder"
scratch=$folder/scratch root=$folder/scratch/root
rm -rf "$scratch"
mkdir -p "$root" "$scratch/layer" "$scratch/work"
mount -t overlay overlay "$root" \
  -o "lowerdir=$image,upperdir=$scratch/layer,workdir=$scratch/work,index=off,metacopy=off"

sh -c "$download" sh "$root" "$scratch/apt" cloud-init
DEBIAN_FRONTEND=noninteractive chroot "$root" sh -ec \
  'cd /var/tmp/packages; dpkg --force-unsafe-io --force-depends --install ./*.deb; rm ./*.deb'

# No other source is looked for, so no metadata service is probed. The modules that would change
# disks are left out, as a node's disks are this machine's.
cat >"$root/etc/cloud/cloud.cfg.d/95-lab.cfg" <<END
datasource_list: [ NoCloud ]
network: {config: disabled}
ssh_genkeytypes: [ed25519, ecdsa]
cloud_init_modules:
  [bootcmd, write_files, set_hostname, update_hostname, update_etc_hosts, users_groups, ssh, set_passwords]
cloud_config_modules: [runcmd]
cloud_final_modules: [scripts_user, keys_to_console, final_message]
END
mkdir -p "$root/var/lib/cloud/seed/nocloud" "$root/etc/systemd/system/cloud-init-main.service.d"
printf '[Service]\nStandardOutput=append:/%s\n' "$console" \
  >"$root/etc/systemd/system/cloud-init-main.service.d/console.conf"

umount "$root"
mv "$scratch/layer" "$folder/layer"
rm -rf "$scratch"
