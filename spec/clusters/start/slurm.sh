# shellcheck shell=sh disable=SC2154
# Sourced by machine.sh. One node that claims six CPUs, with a limit of a day.
mkdir -m 755 /run/munge
mungekey --create --keyfile "$state/key"
munged --force --key-file "$state/key" --log-file "$state/munge.log" --seed-file "$state/seed"

export SLURM_CONF="$state/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=specs
SlurmctldHost=node
SlurmUser=root
StateSaveLocation=$state
SlurmdSpoolDir=$state/node
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node CPUs=6 RealMemory=4000
PartitionName=day Nodes=node Default=yes MaxTime=1-0
END
slurmctld
slurmd
eventually sh -c 'sinfo --noheader --states=idle --format=%N | grep node'
