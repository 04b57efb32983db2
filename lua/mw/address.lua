-- Where a master listens: "tcp://HOST:PORT" or "files://FOLDER".
local core = require "mw.core"

local address = {}

address.FORMS = '"tcp://HOST:PORT" or "files://FOLDER"'

---@class (private) mw.Address
---@field folder? string
---@field host? string a name, or a number; for IPv6 in brackets
---@field port? integer

---@param text any
---@return mw.Address?
function address.parse(text)
  if type(text) ~= "string" or text:find("\0", 1, true) then return nil end
  local folder = text:match("^files://(.+)$")
  if folder then return { folder = folder } end
  local host, port = text:match("^tcp://([%w_.*%-]+):(%d+)$")
  if not host then host, port = text:match("^tcp://(%[[%x:.]+%]):(%d+)$") end
  port = port and math.tointeger(tonumber(port))
  return port and port <= 65535 and { host = host == "*" and "0.0.0.0" or host, port = port } or nil
end

---Takes apart a list as `pool.address` gives it. A folder's name may have commas of its own.
---@param text string
---@return string[]
function address.split(text)
  if not text:find("^tcp://") then return { text } end
  local list = {}
  for each in text:gmatch("[^,]+") do list[#list + 1] = each end
  return list
end

---@param host string
---@param port integer
---@return string
function address.of(host, port) return ("tcp://%s:%d"):format(host, port) end

---The host's numbers, IPv4 first.
---@param host string
---@return string[]? numbers
---@return string? problem
function address.resolve(host)
  local found, problem = core.resolve(host:match("^%[(.*)%]$") or host)
  if not found then return nil, problem end
  local numbers, later = {}, {}
  for number in found:gmatch("[^\0]+") do
    table.insert(number:find("^%[") and later or numbers, number)
  end
  return table.move(later, 1, #later, #numbers + 1, numbers)
end

---The numbers at which a master that listens on this one can be reached, with loopback last.
---@param number string
---@return string[]
function address.covered_by(number)
  if number ~= "0.0.0.0" and number ~= "[::]" then return { number } end
  local numbers, later = {}, {}
  for _, each in ipairs(core.interfaces()) do
    if number == "[::]" or not each.host:find("^%[") then
      table.insert(each.is_loopback and later or numbers, each.host)
    end
  end
  table.move(later, 1, #later, #numbers + 1, numbers)
  return #numbers > 0 and numbers or { number }
end

return address
