# shellcheck shell=sh disable=SC2154
# Sourced by machine.sh. A pool of six slots that belongs to "guest". Its jobs see no Lua.
release=$CLUSTERS_HOME/condor/usr
export CONDOR_CONFIG="$state/config"
cat >"$CONDOR_CONFIG" <<END
RELEASE_DIR = $release
LIBEXEC = $release/libexec/condor
LOCAL_DIR = $state
REQUIRE_LOCAL_CONFIG_FILE = false
LOCAL_DISK_LOCK_DIR = $TMPDIR
use ROLE : CentralManager, Submit, Execute
CONDOR_HOST = node
NETWORK_INTERFACE = 127.0.0.2
ENABLE_IPV6 = false
FS_LOCAL_DIR = $TMPDIR
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
SEC_DEFAULT_AUTHENTICATION = PREFERRED
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_NEGOTIATOR = *
ALLOW_ADMINISTRATOR = *
NUM_CPUS = 6
MEMORY = 6000
RUNBENCHMARKS = false
ENABLE_URL_TRANSFERS = false
ENABLE_KERNEL_TUNING = false
DISCARD_SESSION_KEYRING_ON_STARTUP = false
BASE_CGROUP =
STARTD_DETECT_GPUS =
STARTER_LIST = STARTER
MAIL = /bin/true
END
for interval in NEGOTIATOR_INTERVAL NEGOTIATOR_MIN_INTERVAL NEGOTIATOR_CYCLE_DELAY \
  SCHEDD_MIN_INTERVAL SCHEDD_INTERVAL UPDATE_INTERVAL; do
  echo "$interval = 1" >>"$CONDOR_CONFIG"
done
install -d -o guest "$state/log" "$state/spool" "$state/execute"

# HTCondor takes no jobs from root.
mkdir "$state/commands"
cat >"$state/as-guest" <<END
#!/bin/sh
exec env HOME=$TMPDIR PATH=$release/bin:$release/sbin:/usr/bin:/bin \\
  setpriv --reuid=guest --regid=65534 --clear-groups "\${0##*/}" "\$@"
END
chmod 755 "$state/as-guest"
for name in config_val master q rm status submit suspend continue vacate_job; do
  ln -s ../as-guest "$state/commands/condor_$name"
done
export PATH="$state/commands:$PATH"

# shellcheck disable=SC2016 # for the inner shell
env -i CONDOR_CONFIG="$CONDOR_CONFIG" PATH="$PATH" unshare --mount sh -ec \
  'mount --bind /dev/null "$1"; cd /; condor_master' sh "$(command -v "$1")" \
  >"$state/start.log" 2>&1
eventually sh -c 'condor_status -af Name | grep node && condor_q'
