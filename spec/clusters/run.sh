#!/bin/sh
# usage: run.sh FOLDER "SYSTEM..." BUSTED...      (as root, from the top of the checkout)
# Runs each system's specs at once, each on a machine of its own that is made of namespaces. Such a
# machine has only a loopback network, and its processes and /run vanish with its specs.
set -u

export CLUSTERS_HOME="$1"
systems=$2
shift 2
for system in $systems; do
  [ -f "spec/clusters/start/$system.sh" ] && continue
  echo "unknown system '$system'; the systems are slurm, condor, dagman, sge and ssh" >&2
  exit 2
done

logs=$(mktemp -d)
pids=''
trap 'rm -rf "$logs"' EXIT
# shellcheck disable=SC2086 # a list of ids
trap 'kill -KILL $pids; exit 1' HUP INT TERM
for system in $systems; do
  unshare --net --uts --ipc --pid --mount-proc --kill-child \
    sh spec/clusters/machine.sh "$system" "$@" >"$logs/$system" 2>&1 &
  pids="$pids $!"
done

status=0
# shellcheck disable=SC2086
set -- $pids
for system in $systems; do
  wait "$1" || status=1
  shift
  pids=$*
  echo "# $system"
  cat "$logs/$system"
done
exit "$status"
