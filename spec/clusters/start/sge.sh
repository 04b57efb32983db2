# shellcheck shell=sh disable=SC2154
# Sourced by machine.sh. One queue of six slots, and a parallel environment called "threads".
programs=$CLUSTERS_HOME/sge/usr/lib/gridengine
samples=$CLUSTERS_HOME/sge/usr/share/gridengine
export SGE_ROOT="$state" SGE_CELL=cell SGE_QMASTER_PORT=7001 SGE_EXECD_PORT=7002
export PATH="$programs:$PATH"

# The programs look for their libraries where the package would have put them.
mkdir "$state/upper" "$state/overlay"
ln -s "$programs" "$state/upper/gridengine"
mount -t overlay -o "lowerdir=$state/upper:/usr/lib" overlay /usr/lib

# with 'NAME VALUE'...: copies a list of settings, with these in place of those of the same name.
with() {
  printf '%s\n' "$@" >"$state/changes"
  awk 'NR == FNR { changed[$1] = $0; next } { print ($1 in changed) ? changed[$1] : $0 }' \
    "$state/changes" -
}

common=$state/cell/common
mkdir -p "$common" "$state/bin" "$state/database" "$state/master/job_scripts" "$state/hosts"
ln -s "$samples/util" "$state/util"
ln -s "$programs" "$state/bin/$("$samples/util/arch")"
ln -s bin "$state/lib"
ln -s bin "$state/utilbin"
echo node >"$common/act_qmaster"
echo 'node localhost' >"$common/host_aliases"
with 'admin_user none' "binary_path $state/bin" "qmaster_spool_dir $state/master" \
  "spooling_params $state/database" <"$samples/default-bootstrap" >"$common/bootstrap"
with "execd_spool_dir $state/hosts" 'min_uid 0' 'min_gid 0' 'mailer /bin/true' \
  'login_shells none' 'load_report_time 00:00:02' <"$samples/default-configuration" >"$state/global"

(
  export LD_LIBRARY_PATH="$programs"
  spoolinit berkeleydb libspoolb "$state/database" init
  spooldefaults.bin configuration "$state/global"
  for kind in complexes:centry usersets:usersets; do
    spooldefaults.bin "${kind%:*}" "$samples/util/resources/${kind#*:}"
  done
  spooldefaults.bin managers root
  sge_qmaster
  eventually qconf -as node

  qconf -ssconf | with 'schedule_interval 0:0:1' >"$state/new"
  qconf -Msconf "$state/new"
  printf '%s\n' 'pe_name threads' 'slots 99' 'user_lists NONE' 'xuser_lists NONE' \
    'start_proc_args NONE' 'stop_proc_args NONE' "allocation_rule \$pe_slots" \
    'control_slaves FALSE' 'job_is_first_task TRUE' 'urgency_slots min' \
    'accounting_summary FALSE' 'qsort_args NONE' >"$state/new"
  qconf -Ap "$state/new"
  qconf -sq | with 'qname day' 'hostlist node' 'slots 6' 'pe_list threads' 'rerun TRUE' \
    'load_thresholds NONE' 'notify 00:00:02' "tmpdir $TMPDIR" >"$state/new"
  qconf -Aq "$state/new"
  sge_execd
) >"$state/start.log" 2>&1
eventually sh -c 'qhost | grep "^node  *lx"'
