-- What this process's variables say.
local environment = {}

---An empty variable counts as one that is not set.
---@param name string
---@return string?
function environment.get(name)
  local value = os.getenv(name)
  return value ~= "" and value or nil
end

---@param name string
---@return string? path in the first folder on PATH that has it
function environment.find_program(name)
  for folder in (os.getenv("PATH") or ""):gmatch("[^:]+") do
    local file <close> = io.open(folder .. "/" .. name)
    if file then return folder .. "/" .. name end
  end
  return nil
end

return environment
