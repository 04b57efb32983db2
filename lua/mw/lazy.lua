-- Loads a part of this library when it is first needed, so that a program starts quickly.
local PATH = package.path

---@type table<string, any>
local own = {}

local lazy = {}

---Notes the parts that are loaded. A test runner may later empty package.loaded, and a part must
---not be loaded twice.
function lazy.note_loaded()
  for name, module in pairs(package.loaded) do
    if type(name) == "string" and name:find("^mw%.") then own[name] = own[name] or module end
  end
end

---Puts the noted parts back into package.loaded.
function lazy.restore()
  for name, module in pairs(own) do package.loaded[name] = module end
end

---As `require`, even if the program has since changed its search path.
---@param name string
---@return any
function lazy.require(name)
  if own[name] then return own[name] end
  lazy.restore()
  local path = package.path
  local _ <close> = setmetatable({}, { __close = function() package.path = path end })
  package.path = PATH
  require(name)
  lazy.note_loaded()
  return own[name]
end

return lazy
