-- A job is one run of a program. Commands and the tasks of workflow files become jobs.
local core = require "mw.core"
local path = require "mw.path"

local job = {}

job.NULL = "/dev/null"
---Seconds that a file may take to show on a shared disk, or to be finished in the background.
job.GRACE = 2
---Where a job has logs, more output than this travels as a file.
job.SPILLS_AT = 64 << 10

---A file or a folder that goes to the job, or comes from it.
---@class (private) mw.JobFile
---@field path string on the master; absolute and tidy
---@field name string where the program finds or leaves it, from its folder; tidy. One that is
---absolute is put below the scratch folder, and so is that path wherever the job's words have it
---@field optional? boolean it may be missing
---@field spreads? boolean if it is a folder, its contents join what is there. An input's always do
---@field is_folder? boolean an output that is made empty for the program
---@field is_beyond_link? boolean its name is its path as given, whose ".." has left a link
---@field runs? boolean an input that arrives with its run bit set

---@class (private) mw.Job
---@field words string[] the program, by path or on PATH, and its arguments
---@field folder string on the master; absolute
---@field place "folder"|"scratch"|"either" where it runs. In its folder no file travels but those
---of its streams; "either" is the folder if the worker can see that, and otherwise a scratch one
---@field shared_words? string[] in place of `words`, if "either" turns out to be the folder
---@field inputs mw.JobFile[]
---@field outputs mw.JobFile[]
---@field detours? string[] names as they were given, where that was by way of some "folder/.."
---@field gathers? boolean every other file that it makes or changes at the top of its scratch
---folder is an output, and goes to `folder`
---@field stdin? string a path on the master; absolute and tidy, as are the next two
---@field stdout? string
---@field stderr? string
---@field input? string text for its standard input
---@field env? table<string, string|false> false removes a variable
---@field inherits? string[] if given, it gets only the worker's variables that match one of these
---Lua patterns
---@field nice? integer
---@field compile? string[] words
---@field accept table<integer, true>|true exit codes. True takes any, and death by a signal too
---@field timeout? number for the program itself
---@field options mw.TaskOptions but for `timeout`

---@class mw.CommandResult
---@field exit_code integer After a signal, 128 and its number.
---@field signal? integer
---@field stdout string Empty if it went to a file.
---@field stderr string
---@field seconds number
---@field cpu_seconds number
---@field host string
---@field site string
---@field _traces? mw.Traces

---@param words string[]
---@param folder string absolute
---@return mw.Job
function job.new(words, folder)
  return {
    words = words, folder = folder, place = "folder", inputs = {}, outputs = {},
    accept = { [0] = true }, options = {},
  }
end

---@param line string
---@return string[] words
function job.shell_words(line) return { "/bin/sh", "-c", line } end

---@param self mw.Job
---@param list mw.JobFile[]
---@param text string
---@param name? string
---@return mw.JobFile
local function add(self, list, text, name)
  local file = { path = path.resolve(self.folder, text), name = path.tidy(name or text) }
  list[#list + 1] = file
  if (name or text):find("^[./]*[^./].*/%.%.%f[/\0]") then
    self.detours = self.detours or {}
    table.insert(self.detours, name or text)
    file.is_beyond_link = not name and file.path ~= path.resolve(self.folder, file.name) or nil
  end
  if self.place == "folder" then self.place = "scratch" end
  return file
end

---Makes a job that would run in its folder run in a scratch one.
---@param self mw.Job
---@param text string a path, from the job's folder
---@param name? string by default the same
---@return mw.JobFile
function job.add_input(self, text, name) return add(self, self.inputs, text, name) end

---As `add_input`.
---@param self mw.Job
---@param text string
---@param name? string
---@return mw.JobFile
function job.add_output(self, text, name)
  local file = add(self, self.outputs, text, name)
  file.is_folder = (name or text):find("^./", -2) and true
  return file
end

---A program that is named by a relative path goes along to a scratch folder, unless it is compiled.
---@param self mw.Job
function job.add_program(self)
  local program = self.words[1]
  if self.place == "folder" or program:find("^/") or not program:find("/") then return end
  local name = path.tidy(program)
  for _, file in ipairs(self.inputs) do
    if file.name == name or file.name == "." or path.within(file.name, name) then return end
  end
  if not self.compile then job.add_input(self, program) end
end

---In a workflow, such a program is an input even of a job that runs in its folder.
---@param self mw.Job
function job.track_program(self)
  local program = self.words[1]
  if self.place ~= "folder" or program:find("^/") or not program:find("/") then return end
  job.add_input(self, program)
  self.place = "either"
end

---@param folder string
---@param file string
---@return boolean
local function holds(folder, file)
  if path.within(folder, file) then return true end
  local real = core.files.look(folder) == "d" and core.files.real_path(folder)
  return real and path.within(real, core.files.real_path(file) or file) ~= nil or false
end

---A scratch folder has no links, so there "link/../f" and "f" would be one file.
---@param self mw.Job
---@return string? problem
local function find_namesakes(self)
  local files, by_name = {}, {}
  table.move(self.outputs, 1, #self.outputs, #self.inputs + 1,
    table.move(self.inputs, 1, #self.inputs, 1, files))
  for _, file in ipairs(files) do
    by_name[file.name] = by_name[file.name] or {}
    table.insert(by_name[file.name], file)
  end
  for _, file in ipairs(files) do
    local name, rest = file.name, ""
    repeat
      for _, other in ipairs(by_name[name] or {}) do
        local implied = (file.is_beyond_link or other.is_beyond_link) and other.path .. rest
        if implied and path.tidy(implied) ~= file.path then
          return ("'%s' and '%s' would both be '%s' in its scratch folder; give one a name")
            :format(implied, file.path, file.name)
        end
      end
      local is_top = name == "/" or path.base(name):find("^%.%.?$")
      name, rest = path.parent(name), "/" .. path.base(name) .. rest
    until is_top
  end
  return nil
end

---An output replaces what is at its path, so that must not hold what the job stands on or makes.
---@param self mw.Job
---@param home? string the folder of its workflow
---@return string? problem
function job.find_overreach(self, home)
  local above_inputs = {}
  for _, input in ipairs(self.outputs[1] and self.inputs or {}) do
    local folder = path.parent(input.path)
    while not above_inputs[folder] do above_inputs[folder], folder = true, path.parent(folder) end
  end
  local names = {}
  for _, output in ipairs(self.outputs) do
    local place, what = output.path, nil
    local twin = not output.spreads and place ~= job.NULL and names[place]
    if twin and twin ~= output.name then what = ("its output '%s'"):format(twin) end
    names[place] = output.name
    local is_there = core.files.look(place)
    if not output.spreads and is_there == "d" then
      local real = core.files.real_path(place)
      for _, folder in ipairs { self.folder, home } do
        if real == core.files.real_path(folder) or holds(place, folder) then
          what = "a folder that holds the current one"
        end
      end
      if path.base(place) == ".mw" then what = "the workflows' own folder" end
    end
    local may_hold = not (what or output.spreads) and (above_inputs[place] or is_there == "d")
    for _, input in ipairs(may_hold and self.inputs or {}) do
      if holds(place, input.path) then
        what = ("a folder that holds its input '%s'"):format(input.name)
      end
    end
    if what then return ("output '%s' would replace %s"):format(output.name, what) end
  end
  return self.detours and find_namesakes(self)
end

---What its result depends on, beside the contents of its files. It goes into stored keys.
---@param self mw.Job
---@return table
function job.essence(self)
  local function files(list)
    local texts = {}
    for i, file in ipairs(list) do texts[i] = file.path .. "\0" .. file.name end
    return texts
  end
  return {
    words = self.words, folder = self.folder, inputs = files(self.inputs),
    outputs = files(self.outputs), stdin = self.stdin, stdout = self.stdout, stderr = self.stderr,
    input = self.input, env = self.env, compile = self.compile, accept = self.accept,
  }
end

---@param word string
---@return string as a shell would need it
local function quote(word)
  if word:find("^[%w_./:=@%%+,\128-\255-]+$") then return word end
  return "'" .. word:gsub("'", [['\'']]):gsub("%c", "?") .. "'"
end

local STREAMS = { { "stdin", "<" }, { "stdout", ">" }, { "stderr", "2>" } }

---For people.
---@param self mw.Job
---@return string
function job.show(self)
  local words = self.words
  if #words == 3 and words[1] == "/bin/sh" and words[2] == "-c" then
    return (words[3]:gsub("%c+", " "))
  end
  local quoted = {}
  for i, word in ipairs(words) do quoted[i] = quote(word) end
  for _, stream in ipairs(STREAMS) do
    local file = self[stream[1]]
    if file then
      quoted[#quoted + 1] = stream[2] .. " " .. quote(path.within(self.folder, file) or file)
    end
  end
  return table.concat(quoted, " ")
end

return job
