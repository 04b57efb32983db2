-- DAGs, each with the calls that it makes and the files that it leaves. `make test` holds `mw run`
-- to them, and the cluster trials hold the real DAGMan to them.
local cases = {}

-- Their arguments come from VARS.
local TELL = "executable = tell\narguments = $(JOB) $(a)\nqueue\n"
local QUIT = "executable = quit\narguments = $(code) $(JOB) $(RETRY)\nqueue\n"

local function job(name, body) return ("JOB %s {\n%s\n}\n"):format(name, body) end

cases["scripts and their macros"] = {
  files = { ["quit.sub"] = QUIT, ["main.dag"] = [[
    JOB excused quit.sub
    VARS excused code="3"
    SCRIPT PRE excused tell pre $JOB $node $RETRY $MAX_RETRIES $NODE_COUNT $DONE_COUNT a$JOB "b c"
    SCRIPT POST excused tell post $RETURN $PRE_SCRIPT_RETURN $JOB_COUNT $EXIT_CODES
    RETRY excused 4
    JOB killed quit.sub
    VARS killed code="kill"
    SCRIPT POST killed tell killed $RETURN $PRE_SCRIPT_RETURN $DAG_STATUS $FAILED_COUNT $DONE_COUNT
    JOB skipped quit.sub
    SCRIPT PRE skipped quit 7 pre
    SCRIPT POST skipped tell never
    PRE_SKIP skipped 7
    JOB idle absent.sub NOOP
    SCRIPT POST idle tell idle $RETURN
    JOB done absent.sub DONE
    SCRIPT PRE done tell never
    JOB unsent absent.sub
    SCRIPT POST unsent tell unsent $RETURN
    PARENT excused CHILD killed
    PARENT killed CHILD skipped idle unsent
    PARENT done CHILD idle
  ]], },
  calls = { '[pre][excused][excused][0][4][6][1][a$JOB]["b][c"]', "[3][excused][0]",
    "[post][3][0][1][3]", "[kill][killed][0]", "[killed][-9][-1][0][0][2]", "[7][pre]",
    "[idle][0]", "[unsent][-1001]" },
}

cases["retries, and what a failure holds back"] = {
  files = { ["quit.sub"] = QUIT, ["tell.sub"] = TELL, ["main.dag"] = [[
    JOB always quit.sub
    VARS always code="1"
    RETRY always 2
    JOB unless quit.sub
    VARS unless code="5"
    RETRY unless 2 UNLESS-EXIT 5
    JOB pre tell.sub
    SCRIPT PRE pre quit 1 pre $RETRY
    SCRIPT POST pre tell never
    RETRY pre 1
    JOB post tell.sub
    SCRIPT POST post run [ $RETRY = 1 ]
    RETRY post 3
    JOB held tell.sub
    JOB free tell.sub
    PARENT always CHILD held
    PARENT post CHILD free
  ]], },
  fails = true,
  calls = { "[1][always][0]", "[1][always][1]", "[1][always][2]", "[5][unless][0]", "[1][pre][0]",
    "[1][pre][1]", "[post]", "[post]", "[free]" },
}

local STATUS = "executable = quit\narguments = $(code) final $(DAG_STATUS) $(FAILED_COUNT)\nqueue\n"

cases["a FINAL node that redeems a failure"] = {
  files = { ["quit.sub"] = QUIT, ["status.sub"] = STATUS, ["main.dag"] = [[
    JOB a quit.sub
    FINAL z status.sub
    VARS z code="0"
    VARS ALL_NODES code="1"
    SCRIPT PRE ALL_NODES tell pre $JOB
  ]], },
  calls = { "[pre][a]", "[1][a][0]", "[0][final][2][1]" },
}

cases["a FINAL node that spoils a success"] = {
  files = { ["tell.sub"] = TELL, ["status.sub"] = STATUS,
    ["main.dag"] = 'JOB a tell.sub\nFINAL z status.sub\nVARS z code="1"\n' },
  fails = true,
  calls = { "[a]", "[1][final][0][0]" },
}

cases["an abort, which comes before a retry"] = {
  files = { ["quit.sub"] = QUIT, ["tell.sub"] = TELL, ["main.dag"] = [[
    JOB a quit.sub
    VARS a code="2"
    RETRY a 3
    ABORT-DAG-ON a 2 RETURN 1
    JOB b tell.sub
    PARENT a CHILD b
    FINAL z tell.sub NOOP
    SCRIPT POST z quit 1 $DAG_STATUS
  ]], },
  fails = true,
  calls = { "[2][a][0]", "[1][3]" },
}

cases["an abort that is a success"] = {
  files = { ["tell.sub"] = TELL, ["main.dag"] = [[
    JOB a tell.sub
    SCRIPT PRE a quit 9
    ABORT-DAG-ON a 9 RETURN 0
    JOB b tell.sub
    PARENT a CHILD b
  ]], },
  calls = { "[9]" },
}

cases["splices, includes and folders"] = {
  files = {
    ["main.dag"] = [[
      PARENT first CHILD left right
      PARENT left CHILD last
      SPLICE left parts/pair.dag
      SPLICE right pair.dag DIR parts
      JOB first at.sub
      JOB last at.sub
      VARS ALL_NODES a="outer"
      INCLUDE parts/more.inc
    ]],
    ["parts/more.inc"] = 'VARS last a="own"\n',
    ["parts/pair.dag"] = [[
      JOB x at.sub
      JOB y at.sub
      PARENT x CHILD y
      VARS y a="lost"
      VARS ALL_NODES a="inner"
    ]],
    ["at.sub"] = "executable = tell\narguments = $(JOB) $(a) $(DAG_PARENT_NAMES)\nqueue\n",
    ["parts/at.sub"] = "executable = ../tell\narguments = $(JOB)\noutput = $(JOB).out\nqueue\n",
  },
  calls = { "[first][outer]", "[left+x][inner][first]", "[left+y][inner][left+x]", "[right+x]",
    "[right+y]", "[last][own][left+y]" },
  made = { ["parts/right+x.out"] = "", ["parts/right+y.out"] = "" },
}

cases["files that are made on the way"] = {
  files = {
    ["main.dag"] = [[
      JOB late late.sub
      SCRIPT PRE late run cp tell.sub late.sub
      SUBDAG EXTERNAL inner inner.dag DIR deep
      SCRIPT PRE inner ../run cp draft inner.dag
      SCRIPT POST inner ../tell inner $RETURN
      PARENT late CHILD inner
    ]],
    ["tell.sub"] = TELL,
    ["deep/draft"] = "JOB a no.sub\n",
    ["deep/no.sub"] = "executable = ../quit\narguments = 4 $(JOB)\nqueue\n",
  },
  calls = { "[late]", "[4][a]", "[inner][1]" },
  made = { ["late.sub"] = TELL, ["deep/inner.dag"] = "JOB a no.sub\n" },
}

cases["variables and conditions"] = {
  files = {
    ["main.dag"] = [[
      JOB before v.sub
      VARS before a="dag" b="dag" c="set"
      JOB after v.sub
      VARS after APPEND a="dag" \
        c="late"
      SUBMIT-DESCRIPTION shared {
        executable = tell
        a = inline
        arguments = $(JOB) $(a)
      }
      JOB named shared
      VARS named a="dag"
    ]],
    ["v.sub"] = [[
      a = file
      b = $(b:none)-more
      include : common.inc
      if defined c
        d = with
      elif version >= 8.1
        if ! false
          d = without
        endif
      else
        d = old
      endif
      Arguments = $(JOB) $(A) \
      # a comment in the middle \
        $(b) $(d)
      Queue
    ]],
    ["common.inc"] = "executable = tell\n",
  },
  calls = { "[before][file][dag-more][with]", "[after][dag][none-more][without]", "[named][dag]" },
}

cases["macros and functions"] = {
  files = { ["main.dag"] = job("plain", [[
      executable = tell
      x = 1
      x = $(x) 2
      n = x
      arguments = $($(n)) $(unset:d e) a$(unset)b $(DOLLAR)(x) $x $no(x) $ENV(MW_UNSET) $(Process)
    ]]) .. job("file", [[
      executable = tell
      f = /a/b/c.tar.gz
      arguments = $Fp(f) $Fd(f) $Fdb(f) $Fn(f) $Fx(f) $Fxb(f) $Fnx(q/r.s) $Fqa(f) $DIRNAME(f)
    ]]) .. job("number", [[
      executable = tell
      i = $(Process) + 7
      s = abcdef
      l = p, q, r
      arguments = $INT(i,%03d) $INT(-7/2) $REAL(1/4.0) $SUBSTR(s,1,3) $SUBSTR(s,-2) \
        $SUBSTR(s,0,-2) $CHOICE(1,l) $CHOICE(Process,u,v) $RANDOM_INTEGER(4,5,2) $RANDOM_CHOICE(w,w)
    ]]) .. job("attribute", [[
      executable = tell
      +Text = "x y"
      MY.Sum = 3 + 4
      request_cpus = 1
      arguments = $$([Text]) $$([MY.sum]) $$([DAGNodeName]) $$([ProcId]) $$([RequestCpus]) $$([2*3])
    ]]),
  },
  calls = { "[1][2][d][e][ab][$(x)][$x][$no(x)][UNDEFINED][0]",
    "[/a/b/][b/][b][c.tar][.gz][gz][r.s]['/a/b/c.tar.gz'][/a/b/]",
    "[007][-3][0.25][bcd][ef][abcd][q][u][4][w]", "[x][y][7][attribute][0][1][6]" },
}

cases["arguments and the environment"] = {
  files = {
    ["env"] = '#!\nnote "$1" "${A-unset}" "${B-unset}" "${TZ-unset}" "$OMP_NUM_THREADS"',
    ["new.sub"] = [[
      executable = tell
      arguments = "one ""two"" 'a  b' '' 'it''s' x'y z'w \n '''' -n"
      queue
    ]],
    ["main.dag"] = job("old", [[
      executable = tell
      arguments = one \"two\" 'a b' \n ; * `id` é
    ]]) .. "JOB new new.sub\n" .. job("old_env", [[
      executable = env
      arguments = old
      environment = A=1 "2";B='x'=y
    ]]) .. job("new_env", [[
      executable = env
      arguments = new
      environment = "A='1 ""2""' B="
      getenv = t*
    ]]) .. job("all_env", "executable = env\narguments = all\ngetenv = True"),
  },
  env = { TZ = "UTC" },
  calls = { "[one][\"two\"]['a][b'][\\n][;][*][`id`][é]",
    "[one][\"two\"][a  b][][it's][xy zw][\\n]['][-n]", "[old][1 \"2\"]['x'=y][unset][1]",
    "[new][1 \"2\"][][UTC][1]", "[all][unset][unset][UTC][1]" },
}

local function queueing(statement)
  return "executable = tell\narguments = $(JOB) $(Process) $(Row) $(Step) $(x) / $(y)\n"
    .. statement
end

cases["the forms of queue"] = {
  files = {
    ["main.dag"] = ("count in rows file files dirs"):gsub("%S+ ?", function(name)
      return ("JOB %s %s.sub\n"):format(name, name:match("%S+"))
    end),
    ["count.sub"] = queueing("n = 1\nqueue $(n) + 1\n"),
    ["in.sub"] = queueing("x = $(Item)\nqueue 2 in (a, b)\n"),
    ["rows.sub"] = queueing("queue x, y from (\n a b c\n # none\n d,e\n)\n"),
    ["file.sub"] = queueing("queue x,y from list\n"),
    ["list"] = "p, q\n#r s\n",
    ["files.sub"] = queueing("queue x matching files in/*.[a-d]at in/?.dat\n"),
    ["dirs.sub"] = queueing("queue x matching dirs in/*\n"),
    ["in/b.dat"] = "", ["in/a.dat"] = "", ["in/.c.dat"] = "", ["in/d.dat/e"] = "",
    ["in/f.txt"] = "",
  },
  calls = { "[count][0][0][0][/]", "[count][1][0][1][/]", "[in][0][0][0][a][/]",
    "[in][1][0][1][a][/]", "[in][2][1][0][b][/]", "[in][3][1][1][b][/]",
    "[rows][0][0][0][a][/][b][c]",
    "[rows][1][1][0][d][/][e]", "[file][0][0][0][p][/][q]", "[file][1][1][0][#r][/][s]",
    "[files][0][0][0][in/a.dat][/]", "[files][1][1][0][in/b.dat][/]",
    "[dirs][0][0][0][in/d.dat/][/]" },
}

-- DAGMan has these right only where it runs condor_submit.
cases["slices, several queues and a CONFIG file"] = {
  files = {
    ["main.dag"] = [[
      CONFIG settings
      JOB slice slice.sub
      JOB twice twice.sub
      JOB post twice.sub
      SCRIPT PRE post quit 6
      SCRIPT POST post tell $RETURN $PRE_SCRIPT_RETURN
    ]],
    ["settings"] = "DAGMAN_USE_DIRECT_SUBMIT = false\nDAGMAN_ALWAYS_RUN_POST = true\n",
    ["slice.sub"] = queueing("queue x in [1:-1:2] (a b c d e)\n"),
    ["twice.sub"] = queueing("x = a\nqueue\nx = b\nqueue\n"),
  },
  calls = { "[slice][0][1][0][b][/]", "[slice][1][3][0][d][/]", "[twice][0][0][0][a][/]",
    "[twice][1][0][0][b][/]", "[6]", "[-1004][6]" },
}

-- It notes the files that it finds, but for HTCondor's own, and makes some.
local WORK = [[#!
note "$1" $(find . -type f ! -name '.*' ! -name '_condor_*' | LC_ALL=C sort)
mkdir -p out/deep
echo 1 >"$1.new"; echo 2 >out/two; echo 3 >out/deep/three
[ ! -f changed ] || echo more >>changed
echo "$1" && cat && echo oops >&2
exit "${2-0}"]]

local function transferring(name, body)
  return job(name, "executable = bin/work\narguments = $(JOB) $(code)\n"
    .. "should_transfer_files = YES\ninitialdir = $(JOB)\n" .. body)
end

cases["file transfer"] = {
  files = {
    ["bin/work"] = WORK, ["data/a b"] = "", ["data/sub/c"] = "", ["all/changed"] = "some\n",
    ["all/in"] = "input\n", ["listed/out/old"] = "", ["paths/x/y"] = "", ["failed/keep"] = "",
    ["main.dag"] = transferring("all", [[
      transfer_input_files = changed, ../data/a b, ../data/sub
      transfer_output_remaps = "all.new = made/renamed; absent = other"
      input = in
      output = both
      error = both
    ]]) .. transferring("listed", [[
      transfer_input_files = ../data/
      transfer_output_files = out, out/deep/, out/two
      transfer_output_remaps = "two = ../2;said = moved"
      output = said
    ]]) .. transferring("paths", [[
      preserve_relative_paths = true
      transfer_input_files = x/y
      transfer_output_files = out/deep/three
    ]]) .. transferring("failed", "code = 3") .. "SCRIPT POST failed tell $RETURN\n",
  },
  calls = { "[all][./a][b][./changed][./in][./sub/c][./work]", "[listed][./a][b][./sub/c][./work]",
    "[paths][./work][./x/y]", "[failed][./work]", "[3]" },
  made = {
    ["all/changed"] = "some\nmore\n", ["all/made/renamed"] = "1\n",
    ["all/both"] = "all\ninput\noops\n",
    ["listed/out/two"] = "2\n", ["listed/out/deep/three"] = "3\n", ["listed/three"] = "3\n",
    ["2"] = "2\n", ["listed/moved"] = "listed\n", ["paths/out/deep/three"] = "3\n",
    ["failed/failed.new"] = "1\n",
  },
}

cases["jobs that run in their folder"] = {
  files = {
    ["home/mark"] = '#!\necho "$1" >"$1"',
    ["main.dag"] = job("no", [[
      executable = home/mark
      arguments = no
      initialdir = home
      should_transfer_files = NO
    ]]) .. job("needed", [[
      executable = mark
      transfer_executable = false
      arguments = needed
      initialdir = home
      transfer_input_files = absent
      transfer_output_files = needed, absent
      transfer_output_remaps = "needed = elsewhere"
    ]]) .. job("near", "universe = local\nexecutable = home/mark\narguments = near")
      .. job("own", "universe = Scheduler\nexecutable = home/mark\narguments = own"),
  },
  calls = {},
  made = { ["home/no"] = "no\n", ["home/needed"] = "needed\n", near = "near\n", own = "own\n" },
}

cases["a job's own retries, and a script that defers"] = {
  files = {
    ["second"] = '#!\nnote second\n[ -f seen ] || { : >seen; exit 4; }',
    ["main.dag"] = job("again", "executable = quit\narguments = 1\nmax_retries = 1")
      .. job("futile", "executable = quit\narguments = 2\nmax_retries = 5\nretry_until = 2")
      .. job("odd", "executable = quit\narguments = 3\nsuccess_exit_code = 3")
      .. "SCRIPT POST ALL_NODES tell $JOB $RETURN\nSCRIPT DEFER 4 0 PRE odd second\n",
  },
  calls = { "[1]", "[1]", "[again][1]", "[2]", "[futile][2]", "[3]", "[odd][3]", "[second]",
    "[second]" },
  made = { seen = "" },
}

return cases
