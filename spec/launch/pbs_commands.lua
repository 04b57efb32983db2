-- Stand-ins for PBS's commands: `lua5.4 pbs_commands.lua COMMAND ARGUMENT...`. They take what
-- OpenPBS's manual pages allow of the options below, refuse the rest, and answer in its words.
-- Jobs are real processes, of which PBS_ROOM may run; the folder PBS_STATE is the server.
local probe = require "spec.support.probe"
local shell = require "mw.system.shell"

local STATE, ROOM = os.getenv("PBS_STATE"), tonumber(os.getenv("PBS_ROOM"))
local command = table.remove(arg, 1)

local function quit(status, message)
  io.stderr:write(command, ": ", message, "\n")
  os.exit(status)
end

local function note(name, line)
  local file <close> = assert(io.open(STATE .. "/" .. name, "a"))
  file:write(line, "\n")
end

-- The file "jobs" has a line for each change: an id, and Q, X or the process that runs it.
local function load_jobs()
  local ids, jobs = {}, {}
  assert(io.open(STATE .. "/jobs", "a")):close()
  for line in io.lines(STATE .. "/jobs") do
    local id, what = line:match("(%S+) (%S+)")
    ids[#ids + 1] = not jobs[id] and id or nil
    local pid = tonumber(what)
    jobs[id] = { pid = pid, state = not pid and what or probe.is_alive(pid) and "R" or "X" }
  end
  return ids, jobs
end

local function name_of(id)
  local file <close> = assert(io.open(("%s/%s.name"):format(STATE, id:match("^%d+"))))
  return file:read("l")
end

local OPTIONS = {
  A = { "." }, q = { "^[%w_@.-]+$" }, N = { "^[%w_+.-]+$" }, S = { "^/" }, o = { "/$" },
  j = { "^oe$", "^eo$", "^n$" }, m = { "^n$", "^[abej]+$" }, r = { "^[yn]$" },
  J = { "^%d+%-%d+$" },
  l = { "^walltime=%d+:%d%d:%d%d$", "^select=1:ncpus=%d+$", "^select=1:ncpus=%d+:mem=%d+mb$" },
}

local function take_options(words, options)
  for i = 1, #words, 2 do
    local letter, value, is_legal = words[i]:match("^%-(%a)$"), words[i + 1] or "", false
    for _, pattern in ipairs(OPTIONS[letter] or {}) do
      is_legal = is_legal or value:find(pattern)
    end
    if not is_legal then quit(2, ("illegal %s value"):format(words[i])) end
    options[letter == "l" and value:match("^%a+") or letter] = value
  end
end

local commands = {}

function commands.qsub()
  local path, options = table.remove(arg), {}
  for line in io.lines(path) do
    if line:find("^%s*[^#%s]") then break end
    local words = {}
    for word in (line:match("^#PBS (.*)") or ""):gmatch("%S+") do words[#words + 1] = word end
    take_options(words, options)
  end
  take_options(arg, options)
  local first, last = (options.J or ""):match("(%d+)%-(%d+)")
  if first and tonumber(first) >= tonumber(last) then quit(2, "illegal -J value") end
  if first and options.r == "n" then quit(2, "cannot submit non-rerunable Array Job") end
  for name, value in pairs(options) do note("options", name .. " " .. value) end

  local ids, jobs = load_jobs()
  local number, running = 100 + #ids, 0
  for _, job in pairs(jobs) do running = running + (job.state == "R" and 1 or 0) end
  note(number .. ".name", options.N)
  local spooled = ("%s/%d.SC"):format(STATE, number)
  assert(os.execute(shell.join { "cp", path, spooled }))
  for index = tonumber(first or 1), tonumber(last or 1) do
    local id = ("%d%s.head.example"):format(number, first and "[" .. index .. "]" or "")
    local start = ("exec >%s 2>&1; cd /; exec %s"):format(shell.quote(options.o .. id .. ".OU"),
      shell.join { "env", "PBS_JOBID=" .. id, options.S, spooled })
    running = running + 1
    note("jobs", id .. " " .. (running > ROOM and "Q"
      or io.popen(("(%s) </dev/null & echo $!"):format(start)):read("l")))
  end
  if io.open(STATE .. "/slow") then os.execute("sleep 999") end
  print(("%d%s.head.example"):format(number, first and "[]" or ""))
end

-- Calls `act` for each job that an operand names. The server keeps no history.
local function each_job(first_operand, act)
  local ids, jobs = load_jobs()
  local status = 0
  for i = first_operand, #arg do
    local named, is_known = {}, false
    for _, id in ipairs(ids) do
      if id == arg[i] or id:gsub("%[%d+%]", "[]") == arg[i] then
        named[#named + 1], is_known = id, is_known or jobs[id].state ~= "X"
      end
    end
    if not is_known then
      io.stderr:write(("%s: Unknown Job Id %s\n"):format(command, arg[i]))
      status = 153
    elseif command == "qstat" and arg[i]:find("[]", 1, true) then
      act(arg[i], { state = "B" })
    end
    for _, id in ipairs(is_known and named or {}) do act(id, jobs[id]) end
  end
  os.exit(status)
end

function commands.qstat()
  if table.concat(arg, " ", 1, 3) ~= "-f -w -t" then quit(2, "unsupported options") end
  if io.open(STATE .. "/down") then quit(1, "cannot connect to server head (errno=15010)") end
  each_job(4, function(id, job)
    print(("Job Id: %s\n    Job_Name = %s\n    job_state = %s"):format(id, name_of(id), job.state))
    if job.state == "Q" then print("    comment = Not Running: Insufficient amount of resource") end
    print("    Rerunable = True\n")
  end)
end

function commands.qselect()
  if #arg ~= 2 or arg[1] ~= "-N" then quit(2, "unsupported options") end
  local seen, ids, jobs = {}, load_jobs()
  for _, id in ipairs(ids) do
    local whole = id:gsub("%[%d+%]", "[]")
    if jobs[id].state ~= "X" and name_of(id) == arg[2] and not seen[whole] then
      seen[whole] = true
      print(whole)
    end
  end
end

function commands.qdel()
  each_job(1, function(id, job)
    if job.state == "R" then probe.kill(job.pid, "sigterm") end
    if job.state == "Q" then note("jobs", id .. " X") end
  end)
end

-- Not a command of PBS: the jobs that have not ended.
function commands.left()
  local ids, jobs = load_jobs()
  for _, id in ipairs(ids) do
    if jobs[id].state ~= "X" then print(id .. " " .. jobs[id].state) end
  end
end

commands[command]()
