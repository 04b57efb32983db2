#!/bin/sh
# usage: machine.sh SYSTEM BUSTED...      (as the first process of the namespaces of run.sh)
# Sets up a machine called "node", starts the system on it, and runs that system's specs.
set -eu

[ $$ = 1 ] || { echo "machine.sh changes its machine, so only run.sh may start it." >&2 && exit 2; }
system=$1
shift
umask 022

# Slurm's name lookups want an address besides 127.0.0.1.
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname node
mount -t tmpfs -o mode=755 run /run
state=/run/$system
mkdir "$state" /run/home
mkdir -m 1777 /run/tmp
export HOME=/run/home TMPDIR=/run/tmp
unset XDG_CONFIG_HOME MW_KEY_FILE

# replace FILE: gives it the standard input as its text, on this machine alone.
replace() {
  cat >"/run/${1##*/}"
  mount --bind "/run/${1##*/}" "$1"
}
printf '127.0.0.1 localhost\n127.0.0.2 node\n' | replace /etc/hosts
{
  echo "root:*:0:0::$HOME:/bin/sh"
  echo "guest:*:61234:65534::/run/tmp:/bin/sh"
  grep -vE '^(root|guest):' /etc/passwd
} | replace /etc/passwd

# eventually COMMAND...: tries it for a minute.
eventually() {
  tries=0
  until "$@" >"$state/last-try.log" 2>&1; do
    [ $((tries += 1)) -lt 300 ] || { echo "gave up waiting for: $*" && return 1; }
    sleep 0.2
  done
}

trap 'echo "$system did not start." && find "$state" -iname "*log" -type f -exec tail -v {} +' EXIT
# shellcheck disable=SC1090
. "spec/clusters/start/$system.sh"
trap - EXIT

# Not by exec, since the first process must reap orphans.
"$@" "spec/clusters/${system}_trial.lua" || exit
