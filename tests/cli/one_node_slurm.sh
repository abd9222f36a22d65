#!/usr/bin/env bash
# Runs a command against a throwaway one-node SLURM on loopback. Needs root, slurm-wlm and munge.
#
#   tests/cli/one_node_slurm.sh .venv/bin/graphclust -m 'seed=range(4)' hydra/launcher=submitit_slurm
#
# The key, the configuration and the state live in a temporary folder, and the daemons in namespaces
# of their own. So nothing outside can reach them, no installed cluster is touched, and all end with the command.
set -euo pipefail
if [[ ${1:-} != --inside ]]; then
    exec unshare --net --pid --fork --kill-child --mount-proc "$0" --inside "$@"
fi
shift
ip link set lo up
# SLURM's address lookups fail on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

folder=$(mktemp -d)
chmod 755 "$folder"
export SLURM_CONF=$folder/slurm.conf
trap 'rm -rf "$folder" 2>/dev/null || true' EXIT

node=$(hostname -s)
cat >"$SLURM_CONF" <<CONF
ClusterName=one-node
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=$node NodeAddr=127.0.0.1 CPUs=$(getconf _NPROCESSORS_ONLN)
PartitionName=main Nodes=ALL Default=YES State=UP
CONF

mungekey --create --keyfile "$folder/munge.key"
munged --foreground --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
    --pid-file "$folder/munged.pid" --seed-file "$folder/munged.seed" &>"$folder/munged.log" &
sleep 1
slurmctld -D &>"$folder/slurmctld.log" &
slurmd -D &>"$folder/slurmd.log" &
for _ in {1..15}; do
    if [[ $(timeout 2 sinfo --noheader --format %T 2>/dev/null) == idle ]]; then
        "$@"
        exit
    fi
    sleep 1
done
tail "$folder"/*.log >&2
echo "The node did not come up." >&2
exit 1
