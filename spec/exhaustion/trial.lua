-- One run of a scenario with one fault, and the verdict on it. A trial is run in a coroutine, and
-- yields while it waits.
local folder = require "spec.support.folder"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local scenario = require "spec.support.scenario"
local uv = require "spec.support.uv"

local trial = { deadline = 60 }

local ROOT = uv.cwd()
local TALLY = ("\0"):rep(16)

local CAUSES = {
  ["no-space"] = { "No space left on device" },
  ["io-error"] = { "Input/output error" },
  short = {},
  memory = { "not enough memory", "out of memory", "Cannot allocate memory" },
}

-- Signs of a crash, or of a message that blames something else.
local SLANDERS = {
  "killed by signal", "PANIC", "broke the protocol", "attempt to ", "bad argument", "cut short",
  "has not sent", "assertion failed",
}

local function find_any(text, parts)
  for _, part in ipairs(parts) do
    if text:find(part, 1, true) then return part end
  end
end

local function reject(...) error({ why = string.format(...) }) end

local function wait(what, condition)
  local start = uv.hrtime()
  while not condition() do
    if (uv.hrtime() - start) / 1e9 > trial.deadline then reject("gave up waiting for %s", what) end
    coroutine.yield()
  end
end

local function has_ended(child) return child.status and child.open_pipes == 0 end

-- By relative path: a file's contents, or true for a folder.
local function read_tree(home, root, below, tree)
  tree = tree or {}
  for _, name in ipairs(probe.list(home:file(root .. "/" .. (below or "")))) do
    local path = below and below .. "/" .. name or name
    local is_folder = uv.fs_lstat(home:file(root .. "/" .. path)).type == "directory"
    tree[path] = is_folder or home:read(root .. "/" .. path) or ""
    if is_folder then read_tree(home, root, path, tree) end
  end
  return tree
end

local function write_tree(home, root, tree)
  for path, contents in pairs(tree) do
    for slash in path:gmatch("()/") do
      uv.fs_mkdir(home:file(root .. "/" .. path:sub(1, slash)), tonumber("700", 8))
    end
    if contents ~= true then home:write(root .. "/" .. path, contents) end
  end
end

local Trial = {}
Trial.__index = Trial

function Trial:__close()
  for _, pid in ipairs(self.is_clean and {} or probe.processes_in(self.home:file "tmp")) do
    uv.kill(pid, "sigkill")
  end
  for _, child in ipairs(self.children) do child:finish() end
  local _ <close> = self.home
end

-- The fault's `process` is the program that is started here, or else that one's workers.
function Trial:start(words, own, workers, fault)
  local home = self.home
  local env = {
    TMPDIR = home:file "tmp", MW_KEY_FILE = home:file "key", MOST = self.most or false,
    LUA_PATH_5_4 = ROOT .. "/?.lua;" .. package.path,
  }
  if fault and (fault.process == own or fault.process == workers) then
    env.FAULT_TURN = ("%d %s %s %s"):format(fault.number, fault.span,
      fault.process == own and "self" or "workers", home:file "tally")
    env.LD_PRELOAD = fault.is_of_disk and "faulty_disk.so" or "faulty_memory.so"
    env.LD_LIBRARY_PATH = scenario.fixture(env.LD_PRELOAD):match("^(.*)/")
    env.MEMORY_FAULT, env.DISK_FAULT = fault.kind, fault.kind .. " " .. uv.fs_realpath(home.path)
  end
  local child = program.start({ program.LUA, table.unpack(words) },
    { cwd = home:file "work", env = env })
  self.children[#self.children + 1] = child
  return child
end

function Trial:start_station(address, fault)
  return self:start({
    ROOT .. "/lua/bin/mw", "worker", address, "--slots", "1", "--group", "far", "--site", "afar",
    "--linger", "600",
  }, "station", "slot", fault)
end

function Trial:messages()
  local texts = {}
  for i, child in ipairs(self.children) do texts[i] = child.stderr end
  return table.concat(texts)
end

function Trial:lift_fault()
  local file <close> = assert(io.open(self.home:file "tally", "r+b"))
  assert(file:seek("set", 8) and file:write("\1"))
end

-- A station that has given up is replaced by a sound one, as its user would do.
function Trial:run_script(fault)
  local case, station = self.case, nil
  local master = self:start({
    ("%s/spec/exhaustion/scripts/%s.lua"):format(ROOT, case.script or case.name),
    table.unpack(case.args or {}),
  }, "master", "worker", fault)
  wait("the master to end", function()
    if has_ended(master) then return true end
    local address = master.stdout:match("address\t(.-)\n")
    local has_given_up = #self.children == 2 and station and station.status
    if address and (not station or has_given_up) then
      station = self:start_station(address, not station and fault or nil)
    end
    if case.may_wait and fault and fault.is_of_disk and find_any(self:messages(), self.causes) then
      self:lift_fault()
    end
  end)
  if station then
    station:kill("sigterm")
    wait("the station to end", function() return has_ended(station) end)
  end
  self.is_clean = false
  wait("all processes to end", function() return #probe.processes_in(self.home:file "tmp") == 0 end)
  self.is_clean = true
  return master
end

function Trial:judge_endings()
  for _, child in ipairs(self.children) do
    local is_evicted = child.signal == 15 and child ~= self.children[1]
    if child.signal ~= 0 and not is_evicted or child.status > 2 then
      reject("a process ended with status %d, signal %d", child.status, child.signal)
    end
  end
  local slander = find_any(self:messages(), SLANDERS)
  if slander then reject("it says %q", slander) end
end

function Trial:judge_answer(master)
  local case, answer = self.case, master.stdout:match("answer\t(.-)\n")
  local has_failed = master.status ~= 0 or master.stderr:find("first try: ", 1, true)
  if answer ~= case.answer and (answer or master.status == 0) then
    reject("the answer is %s", answer)
  end
  if has_failed and not find_any(self:messages(), self.causes) then
    reject("the error does not name its cause")
  end
  local is_told = find_any(self:messages(), self.causes)
  if answer and case.prints and not is_told and not master.stdout:find(("!"):rep(300) .. "\n") then
    reject("a task's output is lost")
  end
  return master.status ~= 0 and "error" or has_failed and "second try" or "right"
end

local function is_among(list, wanted)
  for _, each in ipairs(list) do
    if each == wanted then return true end
  end
end

local function is_temporary(path)
  return path:find("%.rewriting$") or path:find("%.draft$") or path:find(".mw-staging", 1, true)
    or path:find("^link/")
end

function Trial:judge_files(before)
  local left = next(read_tree(self.home, "tmp"))
  if left then reject("%s is left in TMPDIR", left) end
  local tree = read_tree(self.home, "work")
  for path, contents in pairs(tree) do
    local allowed = (self.case.outputs or {})[path]
    if is_temporary(path) then reject("%s is left", path) end
    if allowed and not is_among(allowed, contents) then reject("%s holds %q", path, contents) end
    if path:find("%.task$") and not require("mw.core").is_summed(contents) then
      reject("%s is not whole", path)
    end
  end
  for path in pairs(before) do
    if not tree[path] and not path:find("^state/tasks") then reject("%s is gone", path) end
  end
  local log, history = before["run.jsonl"], before["times.mwh"]
  if log and tree["run.jsonl"]:sub(1, #log) ~= log then reject("the log has lost lines") end
  if history and #tree["times.mwh"] < #history then reject("the history has lost records") end
end

function Trial:judge_rerun(master)
  local stored = self.case.kept
  for count in master.stdout:gmatch("stored\t(%d+)\n") do
    stored = math.max(stored, tonumber(count))
  end
  local rerun = self:run_script()
  local reused = tonumber(rerun.stdout:match("reused\t(%d+)"))
  if rerun.status ~= 0 or rerun.stdout:match("answer\t(.-)\n") ~= self.case.answer then
    reject("the rerun fails: %s", rerun.stdout)
  end
  if reused < stored then reject("the rerun reuses %d results of %d", reused, stored) end
end

-- Returns the files that it leaves.
function Trial:run_first()
  self.most = self.case.most
  local master = self:run_script()
  assert(master.status == 0, master.stderr)
  self.most, self.children = nil, {}
  return read_tree(self.home, "work")
end

local function open(case, files)
  local home = folder.new()
  for _, name in ipairs { "tmp", "work" } do uv.fs_mkdir(home:file(name), tonumber("700", 8)) end
  assert(uv.fs_chmod(home:write("key", "a key for one trial only"), tonumber("600", 8)))
  home:write("tally", TALLY)
  write_tree(home, "work", files)
  return setmetatable({ case = case, home = home, children = {} }, Trial)
end

local prepared = {}

-- The files that the case starts from.
local function prepare(case)
  if not case.most or case.stays_put then return case.files or {} end
  if prepared[case] then return prepared[case] end
  local self <close> = open(case, case.files or {})
  local tree = self:run_first()
  if case.spoil then tree["run.mw"] = case.spoil(tree["run.mw"]) end
  prepared[case] = tree
  return tree
end

-- `fault` has `kind`, `is_of_disk`, `process`, `span` and `number`. The verdict has `calls`, which
-- were counted; `stack`, if one has failed; `messages`; and `outcome`, or else `why` it is wrong.
function trial.run(case, fault)
  local files = prepare(case)
  local self <close> = open(case, files)
  if case.stays_put then files = self:run_first() end
  self.causes = CAUSES[fault.is_of_disk and fault.kind or "memory"]
  local is_sound, outcome = pcall(function()
    local master = self:run_script(fault)
    self:judge_endings()
    local outcome = self:judge_answer(master)
    self:judge_files(files)
    if case.kept then self:judge_rerun(master) end
    return outcome
  end)
  if not is_sound and type(outcome) ~= "table" then error(outcome, 0) end
  self.is_clean = is_sound
  local tally = self.home:read("tally")
  return {
    outcome = is_sound and outcome or nil, why = not is_sound and outcome.why or nil,
    calls = string.unpack("I8", tally), stack = #tally > #TALLY and tally:sub(#TALLY + 1) or nil,
    messages = self:messages(),
  }
end

return trial
