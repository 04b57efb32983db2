-- The `history` option: opening its file. The engine learns the tasks' times, and saves.
local core = require "mw.core"

local history = {}

---Reads the file. Only a pool that is given the result ever writes it.
---@param file string
---@return mw.History
function history.open(file)
  local here = not file:find("^/") and core.current_folder()
  local opened, why = core.open_history(here and here .. "/" .. file or file, file)
  if not opened then core.blame(("cannot open history '%s': %s"):format(file, why)) end
  return opened --[[@as mw.History]]
end

return history
