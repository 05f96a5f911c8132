# shellcheck shell=bash
# A Slurm cluster of one node and an SSH server, on loopback, with all their state in one folder.

daemons=()

# Waits until a command succeeds. Only a test that would otherwise hang waits the whole minute.
await() {
    local give_up_at=$((SECONDS + 60))
    until "$@"; do
        [ "$SECONDS" -lt "$give_up_at" ] || { echo "waited in vain for: $*" >&2; return 1; }
        sleep 0.05
    done
}

is_port_used() {
    cat /proc/net/tcp* | grep -i "$(printf ':%04x ' "$1")" >/dev/null
}

# Below the ports that the kernel hands out.
free_port() {
    local port
    while port=$((20000 + RANDOM % 12000)); is_port_used "$port"; do :; done
    echo "$port"
}

start_daemon() {
    local log=$1
    shift
    "$@" >"$log" 2>&1 </dev/null &
    daemons=("$!" "${daemons[@]}")
}

stop_daemons() {
    local daemon
    for daemon in "${daemons[@]}"; do
        kill "$daemon" 2>/dev/null || true
        wait "$daemon" 2>/dev/null || true
    done
}

is_node_idle() {
    [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]
}

start_slurm() {
    local state=$1 user controller_port node_port
    user=$(id -un)
    controller_port=$(free_port)
    until node_port=$(free_port); [ "$node_port" != "$controller_port" ]; do :; done
    mkdir -p "$state/controller" "$state/node"
    mungekey --create --keyfile "$state/munge.key"
    start_daemon "$state/munged.log" munged --foreground --force --key-file "$state/munge.key" \
        --socket "$state/munge.socket" --pid-file "$state/munged.pid" --seed-file "$state/seed"
    export SLURM_CONF=$state/slurm.conf
    # Tracking by process group is Slurm's weakest: it cannot find a worker, so the far end must.
    cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthType=auth/munge
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2
PartitionName=audits Nodes=node Default=YES State=UP
CONF
    await test -S "$state/munge.socket"
    start_daemon "$state/slurmctld.log" slurmctld -D
    await is_port_used "$controller_port"
    start_daemon "$state/slurmd.log" slurmd -D -N node
    await is_node_idle
}

# Writes $1/client, a config for `ssh -F` in which the host `far` is this server.
start_sshd() {
    local state=$1 port
    port=$(free_port)
    mkdir -p "$state/home"
    ssh-keygen -q -t ed25519 -N '' -f "$state/host_key"
    ssh-keygen -q -t ed25519 -N '' -f "$state/user_key"
    cat >"$state/server" <<CONF
ListenAddress 127.0.0.1:$port
HostKey $state/host_key
AuthorizedKeysFile $state/user_key.pub
AuthenticationMethods publickey
PidFile none
StrictModes no
PermitUserRC no
SetEnv HOME=$state/home TMPDIR=$TMPDIR
CONF
    echo "far $(cat "$state/host_key.pub")" >"$state/known_hosts"
    cat >"$state/client" <<CONF
Host far
    HostName 127.0.0.1
    Port $port
    HostKeyAlias far
    UserKnownHostsFile $state/known_hosts
    IdentityFile $state/user_key
    IdentitiesOnly yes
    BatchMode yes
CONF
    # As root, sshd insists on this empty folder, which its service would have made.
    [ "$(id -u)" != 0 ] || mkdir -p /run/sshd
    start_daemon "$state/sshd.log" "$(command -v sshd)" -D -e -f "$state/server"
    await is_port_used "$port"
}
