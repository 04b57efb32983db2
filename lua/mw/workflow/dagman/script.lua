-- PRE and POST scripts: their command, their $ macros, and how they run.
local jobs = require "mw.exec.job"
local path = require "mw.path"

local script = {}

---@class (private) mw.DagScript
---@field words string[]
---@field defer? { code: integer, seconds: integer } after this exit code it runs again, later
---@field debug? { file: string, streams: string[] } where its output is appended

---@alias mw.ScriptMacro fun(attempt: mw.NodeAttempt): string|integer

---@param attempt mw.NodeAttempt
---@param with_counts boolean
local function exit_codes(attempt, with_counts)
  local counts, codes = {}, {}
  for _, code in ipairs(attempt.codes) do
    code = math.max(code, -1)
    codes[#codes + 1], counts[code] = not counts[code] and code or nil, (counts[code] or 0) + 1
  end
  table.sort(codes)
  for i, code in ipairs(codes) do codes[i] = with_counts and code .. ":" .. counts[code] or code end
  return table.concat(codes, ",")
end

---@type table<string, mw.ScriptMacro>
local OF_ANY = {
  JOB = function(attempt) return attempt.node.name end,
  NODE = function(attempt) return attempt.node.name end,
  RETRY = function(attempt) return attempt.retry end,
  MAX_RETRIES = function(attempt) return attempt.node.retries or 0 end,
  DAG_STATUS = function(attempt) return attempt:dag_status() end,
  DAGID = function(attempt) return attempt:dag_id() end,
  FAILED_COUNT = function(attempt) return attempt.context:progress().failed end,
  DONE_COUNT = function(attempt) return attempt.context:progress().done end,
  NODE_COUNT = function(attempt) return attempt.dag.size end,
}

---@type table<string, mw.ScriptMacro>
local OF_POST = {
  RETURN = function(attempt) return attempt.code end,
  PRE_SCRIPT_RETURN = function(attempt) return attempt.pre_code or -1 end,
  SUCCESS = function(attempt) return attempt.code == 0 and "True" or "False" end,
  CLUSTERID = function(attempt) return attempt.cluster end,
  JOBID = function(attempt) return attempt.cluster .. "." .. attempt.job_count - 1 end,
  JOB_COUNT = function(attempt) return attempt.job_count end,
  JOB_ABORT_COUNT = function(attempt) return attempt.job_count - #attempt.codes end,
  EXIT_CODES = function(attempt) return exit_codes(attempt, false) end,
  EXIT_CODE_COUNTS = function(attempt) return exit_codes(attempt, true) end,
}

---@param word string
---@return string? name of a macro, which is always a whole word
local function macro_in(word) return word:upper():match("^%$(.*)") end

local STREAMS = { STDOUT = { "stdout" }, STDERR = { "stderr" }, ALL = { "stdout", "stderr" } }
local ROLES = { PRE = "pre", POST = "post", HOLD = "hold" }

---SCRIPT [DEFER CODE SECONDS] [DEBUG FILE STREAM] PRE|POST|HOLD NODE PROGRAM [ARGUMENT...]
---@param line mw.DagCursor
---@return string role "pre", "post" or "hold"
---@return string node
---@return mw.DagScript
function script.parse(line)
  local self = { words = {} }
  if line:accept("DEFER") then
    self.defer = { code = line:integer("an exit code", 1), seconds = line:integer("seconds", 0) }
  end
  if line:accept("DEBUG") then
    local file, word = line:word("a file"), line:word("STDOUT, STDERR or ALL")
    self.debug = { file = file, streams = STREAMS[word:upper()]
      or line:refuse("needs STDOUT, STDERR or ALL, not '%s'", word) }
  end
  local kind = line:word("PRE or POST")
  local role = ROLES[kind:upper()] or line:refuse("needs PRE or POST, not '%s'", kind)
  local node = line:word("a node's name")
  repeat
    local word = line:word("a program")
    local name = macro_in(word)
    if name and role == "pre" and OF_POST[name] then
      line:refuse("has the macro %s, which only a POST script can", word)
    elseif name and not (OF_ANY[name] or OF_POST[name]) then
      line:refuse("has the macro %s, which is not supported", word)
    end
    table.insert(self.words, word)
  until line:is_at_end()
  return role, node, self
end

---PATH is not searched.
---@param self mw.DagScript
---@param folder string
---@return string
function script.program(self, folder) return path.resolve(folder, self.words[1]) end

---Output that cannot be kept is no failure of the node.
---@param self mw.DagScript
---@param attempt mw.NodeAttempt
---@param result mw.CommandResult
local function keep_output(self, attempt, result)
  local file <close>, why = io.open(path.resolve(attempt.node.folder, self.debug.file), "ab")
  if not file then return attempt.dag.reporter:warn(attempt.node.where, "cannot write %s", why) end
  file:write(("*** Node=%s Status=%d Cmd='%s'\n"):format(attempt.node.name, result.exit_code,
    table.concat(self.words, " ")))
  for _, stream in ipairs(self.debug.streams) do file:write(result[stream]) end
end

---@param self mw.DagScript
---@param attempt mw.NodeAttempt
---@return mw.JobOutcome
function script.run(self, attempt)
  local context, folder, words = attempt.context, attempt.node.folder, {}
  for i, word in ipairs(self.words) do
    local macro = OF_ANY[macro_in(word)] or OF_POST[macro_in(word)]
    words[i] = macro and tostring(macro(attempt)) or word
  end
  words[1] = path.resolve(folder, words[1])
  context:depend_on(words[1])
  while true do
    local job = jobs.new(words, folder)
    job.accept = true
    local outcome = context:run({ job }, true)[1]
    local result = outcome.result
    if result and self.debug then keep_output(self, attempt, result) end
    if not (result and self.defer and result.exit_code == self.defer.code) then return outcome end
    context:run({ jobs.new({ "sleep", tostring(self.defer.seconds) }, folder) }, true)
  end
end

return script
