#!/bin/bash
# enter.sh COMMAND...: runs a command in new mount, network, process, IPC, UTS and cgroup
# namespaces that a kubelet can take for its machine. All that it starts ends with it.
set -eu
controllers="cpu cpuacct cpuset memory devices freezer blkio pids systemd"

if [ $$ != 1 ]; then
  # Children of our own cgroups, so that our limits hold.
  groups=()
  trap 'sleep 1; for g in "${groups[@]}"; do find "$g" -depth -type d -exec rmdir {} +; done' EXIT
  for c in $controllers unified; do
    own=$(awk -F: -v c="$c" '$2 == c || $2 == "name=" c || c == "unified" && $1 == 0 {print $3}' /proc/self/cgroup)
    g=/sys/fs/cgroup/$c$own/provider-neutron-$$
    mkdir "$g" || { echo "This needs root, and cgroups v1 with a hierarchy for each of: $controllers." >&2; exit 1; }
    groups+=("$g")
    [ "$c" != cpuset ] || for f in cpus mems; do cat "$g/../cpuset.$f" >"$g/cpuset.$f"; done
  done
  (
    for g in "${groups[@]}"; do echo $BASHPID >"$g/cgroup.procs"; done
    exec unshare --mount --net --pid --ipc --uts --cgroup --fork --kill-child --mount-proc bash "$0" "$@"
  )
  exit
fi

mount -t tmpfs tmpfs /sys/fs/cgroup
for c in $controllers; do
  mkdir /sys/fs/cgroup/"$c"
  mount -t cgroup -o "${c/systemd/none,name=systemd}" cgroup /sys/fs/cgroup/"$c"
done
for dir in /run /var/lib /var/log; do mount -t tmpfs tmpfs $dir; done
for dir in /proc/sys/vm /proc/sys/kernel; do mount --bind $dir $dir && mount -o remount,ro,bind $dir; done
mount --make-rshared /

overlay() { file=$(mktemp -p /run) && echo "$2" >"$file" && mount --bind "$file" "$1"; }
# The kubelet would set these for the whole machine.
overlay /proc/sys/vm/overcommit_memory 1
overlay /proc/sys/kernel/panic 10
overlay /proc/sys/kernel/panic_on_oops 1
overlay /etc/hosts $'127.0.0.1 localhost\n10.200.0.1 node registry.example.com mirror.example.com'

hostname node
ip link set lo up
ip link add eth0 type bridge
ip address add 10.200.0.1/24 dev eth0
ip link set eth0 up
ip route add default dev eth0

# Not with exec: process 1 must reap orphans.
"$@"
