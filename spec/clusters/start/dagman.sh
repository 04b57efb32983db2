# shellcheck shell=sh disable=SC2154
# Sourced by machine.sh. HTCondor, with a DAGMan that looks at its jobs often and gives up early.
export _CONDOR_DAGMAN_USER_LOG_SCAN_INTERVAL=1 _CONDOR_DAGMAN_MAX_SUBMIT_ATTEMPTS=1
# shellcheck disable=SC1091
. spec/clusters/start/condor.sh
ln -s ../as-guest "$state/commands/condor_submit_dag"
