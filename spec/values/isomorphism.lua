-- Whether one value is a faithful copy of another: a one-to-one pairing of their tables, functions
-- and upvalues that keeps every edge. A table used as a key must have a distinct `id`, which tells
-- what to pair it with; the pairing is then checked like any other.
local function bits(number)
  return math.type(number) == "float" and string.pack("d", number) or number
end

local function counterpart(key, copy)
  if type(key) ~= "table" then return key end
  for candidate in next, copy do
    if type(candidate) == "table" and rawget(candidate, "id") == rawget(key, "id") then
      return candidate
    end
  end
  return key
end

local function size(value)
  local count = 0
  for _ in next, value do count = count + 1 end
  return count
end

-- Returns true, or false and the path to the first difference. A class comes back as itself, so
-- `is_class` tells which tables may be their own copy.
return function(original, copy, is_class)
  local forward, backward, queue = {}, {}, { { original, copy, "value" } }

  local function pair(a, b)
    if forward[a] or backward[b] then return rawequal(forward[a], b), false end
    forward[a], backward[b] = b, a
    return true, true
  end

  local function tables_match(a, b, path)
    if rawequal(a, b) then return is_class ~= nil and is_class(a) end
    for key, value in next, a do
      local other = counterpart(key, b)
      queue[#queue + 1] = { key, other, path .. "<key>" }
      queue[#queue + 1] = { value, rawget(b, other), ("%s[%s]"):format(path, tostring(key)) }
    end
    queue[#queue + 1] = { debug.getmetatable(a), debug.getmetatable(b), path .. "<metatable>" }
    return size(a) == size(b)
  end

  local function functions_match(a, b, path)
    if debug.getinfo(a, "S").what == "C" then return a == b end
    if a == b or string.dump(a) ~= string.dump(b) then return false end
    for i = 1, debug.getinfo(a, "u").nups do
      if not pair(debug.upvalueid(a, i), debug.upvalueid(b, i)) then return false end
      local name, value = debug.getupvalue(a, i)
      queue[#queue + 1] = { value, select(2, debug.getupvalue(b, i)), path .. "->" .. name }
    end
    return true
  end

  local function match(a, b, path)
    if type(a) ~= type(b) then return false end
    if type(a) == "number" then return bits(a) == bits(b) end
    if type(a) ~= "table" and type(a) ~= "function" then return a == b end
    local consistent, is_new = pair(a, b)
    if not is_new then return consistent end
    return (type(a) == "table" and tables_match or functions_match)(a, b, path)
  end

  for _, step in ipairs(queue) do
    if not match(step[1], step[2], step[3]) then return false, step[3] end
  end
  return true
end
