#!/usr/bin/env bash
# Run a command beside a throwaway one-node Slurm. Needs root and Debian's slurm-wlm and munge.
# The daemons live in namespaces of their own: they see only loopback, and end with the command.
set -euo pipefail

if [ -z "${INSIDE_SLURM_NAMESPACE:-}" ]; then
  INSIDE_SLURM_NAMESPACE=1 exec unshare --net --uts --mount --pid --fork --kill-child --mount-proc "$0" "$@"
fi
hostname localhost
ip link set lo up
# Slurm resolves with AI_ADDRCONFIG, which fails where 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
chmod 755 "$home"
mkdir "$home/state" "$home/spool"
# The plugin clears SLURM_CONF inside jobs, so the config takes its usual place, in this namespace.
mount -t tmpfs tmpfs /etc/slurm
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=runfit
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MinJobAge=86400
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(env -u OMP_NUM_THREADS nproc) RealMemory=$(free -m | awk '/Mem/ {print $2 - 100}')
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF

mungekey --create --keyfile "$home/munge.key"
munged --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
  --pid-file "$home/munge.pid" --log-file "$home/munge.log" --seed-file "$home/munge.seed"
slurmctld
slurmd
for _ in $(seq 30); do
  if [ "$(sinfo --noheader --format %t)" = idle ]; then
    "$@"
    exit
  fi
  sleep 1
done
tail "$home"/*.log >&2
echo "Slurm did not start" >&2
exit 1
