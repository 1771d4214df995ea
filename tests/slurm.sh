#!/usr/bin/env bash
# Runs a command beside a one-node Slurm cluster of its own, and returns when the cluster's queue is empty:
#
#     tests/slurm.sh articula score --project class3 --slurm 4
#
# The cluster has its own key, network and process table, so it reaches nothing else and ends with this script.
# Needs root and Debian's slurm-wlm and iproute2. Without them the exit status is 77.
set -euo pipefail
PATH=$PATH:/usr/sbin
isolated=(unshare --net --uts --pid --mount-proc --fork --kill-child)

if [[ ${1-} != --inside ]]; then
    if ! hash slurmctld slurmd sbatch munged ip || ! "${isolated[@]}" true; then
        exit 77
    fi
    cluster=$(mktemp -d)
    trap 'rm -rf "$cluster"' EXIT
    "${isolated[@]}" bash "$0" --inside "$cluster" "$@"
    exit
fi
cluster=$2
shift 2

hostname localhost
ip link set lo up
# The resolver wants to see an IPv4 address besides 127.0.0.1 before it gives out any.
ip address add 127.0.0.2/8 dev lo

chmod 755 "$cluster"
mkdir "$cluster/state" "$cluster/spool"
(umask 077 && head -c 128 /dev/urandom >"$cluster/key")
munged --force --key-file "$cluster/key" --socket "$cluster/munge" --pid-file "$cluster/munge.pid" \
    --log-file "$cluster/munge.log" --seed-file "$cluster/munge.seed"

export SLURM_CONF=$cluster/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$cluster/munge
StateSaveLocation=$cluster/state
SlurmdSpoolDir=$cluster/spool
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/slurmd.pid
SlurmctldLogFile=$cluster/slurmctld.log
SlurmdLogFile=$cluster/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=localhost Default=YES
END

# Waits up to two minutes for a command to print exactly the given text.
await() {
    for _ in {1..600}; do
        [[ $("${@:2}") == "$1" ]] && return
        sleep 0.2
    done
    echo "gave up waiting for ${*:2}" >&2
    tail "$cluster"/*.log >&2
    return 1
}

slurmctld
slurmd
await idle sinfo --noheader --format=%t
"$@"
await "" squeue --noheader
squeue --noheader --states=all --array --format='%j %T'
