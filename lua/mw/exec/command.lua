-- A command as users write it, checked and made into a job.
local check = require "mw.check"
local core = require "mw.core"
local job = require "mw.exec.job"
local options = require "mw.options"
local path = require "mw.path"

local command = {}

---The program and its arguments are its list items.
---@class mw.Command: mw.TaskOptions
---@field [integer] string|number
---@field shell? string A line for /bin/sh, in place of the list.
---@field inputs? string[]|table<string, string>|string Paths; a key is a name for the program.
---@field outputs? string[]|table<string, string>|string
---@field compile? string[]|string Runs once on each host, before the program.
---@field env? table<string, string|number|false> False removes a variable.
---@field nice? integer
---@field stdin? string A path.
---@field stdout? string
---@field stderr? string
---@field input? string Text for its standard input.
---@field accept? integer[]|integer The exit codes of success. Default 0.

local is_text, is_path = check.is_text, check.is_path

local function is_word(value) return is_text(value) or type(value) == "number" end

---@param accepts_key fun(key: any): any
---@param accepts fun(value: any): any
---@return fun(value: any): boolean
local function table_of(accepts_key, accepts)
  return function(value)
    if type(value) ~= "table" then return false end
    local count = 0
    for key, item in pairs(value) do
      count = count + (math.type(key) == "integer" and 1 or 0)
      if not (accepts_key(key) and accepts(item)) then return false end
    end
    return count == 0 or (value[1] ~= nil and #value == count)
  end
end

local function is_index(key) return math.type(key) == "integer" end

local function is_code(value) return check.whole(value, 0, 255) end

local is_word_list, is_code_list = table_of(is_index, is_word), table_of(is_index, is_code)
local is_file_table = table_of(function(key) return is_index(key) or is_path(key) end, is_path)

---@param value any
---@return boolean
function command.is_words(value) return is_word_list(value) and #value > 0 and value[1] ~= "" end

local FILES = options.rule("path or list of paths", function(value)
  return is_path(value) or is_file_table(value)
end)

---@type table<string, mw.Rule>
command.RULES = {
  shell = options.rule("string", is_path),
  inputs = FILES,
  outputs = FILES,
  compile = options.rule("list of words, or string for the shell,", function(value)
    return is_path(value) or command.is_words(value)
  end),
  env = options.rule("table of names to strings", table_of(function(name)
    return is_path(name) and not name:find("=")
  end, function(value) return value == false or is_word(value) end)),
  nice = options.rule("integer from -20 to 19", function(value)
    return check.whole(value, -20, 19)
  end),
  stdin = options.rule("path", is_path),
  stdout = options.rule("path", is_path),
  stderr = options.rule("path", is_path),
  input = options.rule("string", function(value) return type(value) == "string" end),
  accept = options.rule("exit code or list of them", function(value)
    return is_code(value) or (is_code_list(value) and #value > 0)
  end),
}
for name, rule in pairs(options.TASK) do
  local is_for_maps = name == "ordered" or name == "keep_going" or name == "progress"
  if not is_for_maps then command.RULES[name] = rule end
end

---@param list (string|number)[]
---@return string[]
local function words_of(list)
  local words = {}
  for i, word in ipairs(list) do words[i] = tostring(word) end
  return words
end

---@param made mw.Job
---@param add fun(made: mw.Job, text: string, name: string?)
---@param files any
local function add_files(made, add, files)
  if type(files) ~= "table" then files = { files } end
  local names, seen = {}, {}
  for _, text in ipairs(files) do
    if not seen[text] then add(made, text) end
    seen[text] = true
  end
  for name in pairs(files) do names[#names + 1] = type(name) == "string" and name or nil end
  table.sort(names)
  for _, name in ipairs(names) do add(made, files[name], name) end
end

---@param made mw.Job
---@param given table checked
local function fill(made, given)
  if given.inputs then add_files(made, job.add_input, given.inputs) end
  if given.outputs then add_files(made, job.add_output, given.outputs) end
  if given.compile then
    made.compile =
      type(given.compile) == "string" and job.shell_words(given.compile) or words_of(given.compile)
    made.place = "scratch"
  end
  job.add_program(made)
  for _, name in ipairs { "stdin", "stdout", "stderr" } do
    made[name] = given[name] and path.resolve(made.folder, given[name])
  end
  made.env = given.env and {}
  for name, value in pairs(given.env or {}) do made.env[name] = value and tostring(value) end
  if given.accept then
    made.accept = {}
    for _, code in ipairs(type(given.accept) == "table" and given.accept or { given.accept }) do
      made.accept[code] = true
    end
  end
  made.input, made.nice, made.timeout = given.input, check.whole(given.nice, -20), given.timeout
  for name, value in pairs(given) do
    if options.TASK[name] and name ~= "timeout" then made.options[name] = value end
  end
end

local NO_DEFAULTS = {}

---@param given any
---@param call { verb: string, position: integer?, folder: string? } by default the current folder
---@param rules? table<string, mw.Rule> those of a command, and more
---@return mw.Job
---@return table named its checked fields but the words
function command.to_job(given, call, rules)
  local function refuse(why)
    core.blame(("bad argument #%d to '%s' (%s)"):format(call.position or 1, call.verb, why))
  end
  check.argument(type(given) == "table", call.position or 1, call.verb,
    'table such as { "sort", "in.txt" } or { shell = "..." }', given)
  local list, named = {}, {}
  for key, value in pairs(given) do (is_index(key) and list or named)[key] = value end
  if next(named) then named = options.merge(rules or command.RULES, call, named, NO_DEFAULTS) end
  if named.command and next(list) then refuse("it has both 'command' and words of its own") end
  list = named.command or list
  if named.shell and next(list) then refuse("it has both a program and 'shell'") end
  if not named.shell and not command.is_words(list) then
    refuse(next(list) and "the program and its arguments must be strings or numbers, with no gap"
      or "it has neither a program nor 'shell'")
  end
  if named.input and named.stdin then refuse("it has both 'input' and 'stdin'") end
  local folder = call.folder or core.current_folder() or core.blame("the current folder is gone")
  local made = job.new(named.shell and job.shell_words(named.shell) or words_of(list), folder)
  if next(named) then fill(made, named) end
  local problem = job.find_overreach(made)
  if problem then refuse(problem) end
  return made, named
end

return command
