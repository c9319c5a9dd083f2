#!/usr/bin/env bash
# Runs a command beside a one-node Slurm cluster, and stops the cluster afterwards. Needs root.
#
# All of it lives in a temporary folder and in a network namespace of its own, whose only interface
# is loopback. So it can neither be reached from outside nor reach a real cluster.
set -euo pipefail

if [[ ${1-} != --inside ]]; then
    exec unshare --net --uts -- "$0" --inside "$@"
fi
shift
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with 127.0.0.1 alone, getaddrinfo(AI_ADDRCONFIG) finds no IPv4
hostname localhost

home=$(mktemp -d)
chmod 755 "$home"
mkdir "$home/state" "$home/spool"
daemons=()

stop() {
    status=$?
    set +e
    if ((${#daemons[@]} == 3)); then
        scancel --user root
        for _ in {1..60}; do [[ -z $(squeue --noheader) ]] && break; sleep 1; done
    fi
    for pid in "${daemons[@]}"; do kill "$pid"; wait "$pid"; done
    ((status == 0)) || tail --lines 30 "$home"/*.log
    rm -rf "$home"
    echo "Stopped the daemons: ${daemons[*]}"
}
trap stop EXIT

start() {
    "$@" > "$home/$1.log" 2>&1 &
    daemons=($! "${daemons[@]}")
}

await() {
    for _ in {1..60}; do eval "$1" && return; sleep 1; done
    echo "The cluster did not start: $1" >&2
    exit 1
}

unset "${!SLURM_@}" "${!SBATCH_@}"
export SLURM_CONF=$home/slurm.conf ECSYNTH_TEST_CLUSTER=1
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket=$home/munge.socket,cred_expire=10
SlurmUser=root
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=other Nodes=localhost State=UP
CONF

mungekey --create --keyfile "$home/munge.key"
start munged --foreground --key-file "$home/munge.key" --socket "$home/munge.socket" \
    --pid-file "$home/munged.pid" --seed-file "$home/munged.seed"
await '[[ -S $home/munge.socket ]]'
start slurmctld -D
start slurmd -D
await '[[ $(sinfo --noheader --partition main --format %t) == idle ]]'
sinfo --version
ss --listening --tcp --udp --numeric --processes
"$@"
