-- Reads a workflow's files as editors save them, so that each reader meets one kind of text.
local core = require "mw.core"
local problem = require "mw.reading.problem"

local text = {}

text.MOST_BYTES = 256 << 20

local BLOCK = 1 << 20
local MARKS = { ["\255\254"] = "<", ["\254\255"] = ">" }

---@alias mw.Refusal fun(format: string, ...: any): any

---A device or a pipe has no size to ask for, and comes by blocks. To join those takes more memory.
---@param file string
---@param refuse mw.Refusal
---@return string
local function read_bytes(file, refuse)
  if file:find("\0", 1, true) then refuse("its name has a zero byte") end
  local stream <close>, why = io.open(file, "rb")
  if not stream then return refuse("%s", tostring(why):match("^.*: (.*)")) end
  local function check_size(bytes)
    if bytes <= text.MOST_BYTES then return end
    refuse("it exceeds the limit of %d MiB", text.MOST_BYTES >> 20)
  end
  local kind, known_size = core.files.look(file)
  known_size = kind ~= "d" and known_size or 0
  check_size(known_size)
  local blocks, size = {}, 0
  while true do
    local block, failure = stream:read(math.max(known_size - size, BLOCK))
    if failure then refuse("%s", failure == "Is a directory" and "it is a folder" or failure) end
    if not block then return #blocks == 1 and blocks[1] or table.concat(blocks) end
    size, blocks[#blocks + 1] = size + #block, block
    check_size(size)
  end
end

---Workflows are mostly ASCII, so in UTF-16 most bytes on one side are zero, and few on the other.
---@param bytes string
---@return string? order as `string.unpack` names it
local function guess_order(bytes)
  local units, little, big = math.min(#bytes, 4096) // 2, 0, 0
  for i = 1, 2 * units, 2 do
    local first, second = bytes:byte(i, i + 1)
    if first == 0 then big = big + 1 end
    if second == 0 then little = little + 1 end
  end
  if math.max(little, big) <= math.max(units // 4, 8 * math.min(little, big)) then return nil end
  return little > big and "<" or ">"
end

---@param bytes string
---@param at integer
---@param order string
---@param refuse mw.Refusal
---@return string
local function from_utf16(bytes, at, order, refuse)
  if #bytes % 2 == 1 then refuse("it is UTF-16 that ends in the middle of a character") end
  local format, parts, codes, count = order .. "I2", {}, {}, 0
  while at <= #bytes do
    local code = format:unpack(bytes, at)
    if code & 0xF800 == 0xD800 then
      local low = at + 2 <= #bytes and format:unpack(bytes, at + 2) or 0
      if code >= 0xDC00 or low & 0xFC00 ~= 0xDC00 then
        refuse("it is UTF-16 with half a character at byte %d", at)
      end
      code, at = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF), at + 2
    end
    count, at = count + 1, at + 2
    codes[count] = code
    if count == 4096 or at > #bytes then
      parts[#parts + 1], count = utf8.char(table.unpack(codes, 1, count)), 0
    end
  end
  return table.concat(parts)
end

---Gives UTF-8 with no byte order mark, in which every line ends with "\n", the last one too.
---Bytes that are not UTF-8 stay as they are, since they may be a file's name.
---@param file string
---@param where? string the place that names the file
---@return string
function text.read(file, where)
  local function refuse(format, ...)
    return problem.raise(where, "cannot read '%s': %s", file, format:format(...))
  end
  local bytes = read_bytes(file, refuse)
  if bytes:find("^\255\254%z%z") or bytes:find("^%z%z\254\255") then
    refuse("it is UTF-32; save it as UTF-8")
  end
  local marked = MARKS[bytes:sub(1, 2)]
  local order = marked or guess_order(bytes)
  if order then bytes = from_utf16(bytes, marked and 3 or 1, order, refuse) end
  if bytes:find("\0", 1, true) then refuse("it is binary, not text") end
  if bytes:find("^\239\187\191") then bytes = bytes:sub(4) end
  if bytes:find("\r", 1, true) then bytes = bytes:gsub("\r\n?", "\n") end
  return (bytes == "" or bytes:sub(-1) == "\n") and bytes or bytes .. "\n"
end

---@param source string
---@param at integer
---@return integer line
function text.line_at(source, at)
  local line = 1
  for line_end in source:gmatch("()\n") do
    if line_end >= at then break end
    line = line + 1
  end
  return line
end

---@param source string
---@param pattern string which captures a position
---@param number integer
---@return integer? position of that match, if there are so many
function text.find_match(source, pattern, number)
  for at in source:gmatch(pattern) do
    number = number - 1
    if number == 0 then return at --[[@as integer]] end
  end
  return nil
end

return text
