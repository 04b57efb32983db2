-- Stand-ins for the programs that published DAGs name, by the folder that holds each DAG.
-- Those that share a disk get no remaps, so a program looks for its input in either place.
local NOTE = '#!\nnote "${0##*/}" "$@"\n'
local ECHO = NOTE .. "printf '<%s>\\n' \"$@\""

local DATA = NOTE .. "printf '1\\n2\\nx\\n' >data.csv; echo made"
local function sum_of(name)
  return NOTE .. ("{ cat %s || cat ../job1/data.csv; } | awk '{ s += $1 } END { print s }'")
    :format(name)
end

return {
  ["chtc-intro"] = {
    ["A.sh"] = NOTE .. "echo 42; echo careful >&2",
    ["A-check.sh"] = NOTE .. "grep -q 42 A.out",
    ["B.sh"] = NOTE .. "cat A.out A.out | tee B.txt",
  },
  ["htcondor-diamond"] = {
    ["random.condor"] = NOTE .. "echo 84",
    ["half.condor"] = NOTE .. "read -r n; echo $((n / 2))",
    ["sum.condor"] = NOTE .. "cat \"$@\" | awk '{ s += $1 } END { print s + 0 }'",
  },
  ["htcondor-inline-splice"] = { ["x_sleep.pl"] = NOTE },
  ["htcondor-lowercase"] = { ["x_sleep.pl"] = NOTE, ["x_echostring.pl"] = ECHO },
  ["htcondor-vars"] = {
    ["job_dagman_vars-node.pl"] = ECHO,
    ["job_dagman_vars-retry.pl"] = ECHO .. '\n[ "$2" = 2 ]',
  },
  ["osg-post"] = {
    ["job1/job1.sh"] = DATA,
    ["job1/filter.sh"] = NOTE .. "cat ../data.csv data.csv | grep -v x >../filtered_data.csv",
    ["job2/job2.sh"] = sum_of("filtered_data.csv"),
  },
  ["osg-pre"] = {
    ["job1/job1.sh"] = DATA,
    ["job2/verify.sh"] = NOTE .. "[ -f ../data.csv ] || [ -f ../job1/data.csv ]",
    ["job2/job2.sh"] = sum_of("data.csv"),
  },
  ["osg-retry"] = { ["fragile/fragile.sh"] = ECHO .. '\n[ "$1" = 2 ]' },
  ["osg-splice"] = {},
  ["osg-subdag"] = {
    ["split.py"] = NOTE .. [[for n in 1 2; do
      printf 'JOB e%s echo.sub DIR echo\nVARS e%s n="%s"\n' $n $n $n; done >my_subdag.dag]],
    ["echo/echo.sub"] = "executable = /bin/echo\narguments = part $(n)\noutput = $(n).txt\nqueue\n",
    ["recombine.sh"] = NOTE .. "cat ?.txt echo/?.txt >whole; [ -s whole ]",
  },
  ["osg-vars"] = {
    ["output/keep"] = "",
    ["message.sh"] = '#!\njob=$1 process=$3\nshift 3\nnote "$job" "$process" "$@"\n'
      .. 'echo "$*" >"message.$job.$process.txt"',
  },
}
