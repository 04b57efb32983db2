-- The limits of GRID-ADL.
local kit = require "spec.limits.kit"

local function case(fields)
  fields.name = "GRID-ADL: " .. fields.name
  fields.files = function(n) return { ["a.adl"] = fields.write(n) } end
  fields.try = fields.try or function() kit.check("a.adl", 1, 0) end
  return fields
end

-- Gives A this many bytes, by doubling. They are expanded twice, at most.
local function variable_of(bytes)
  local lines = { 'A = ""' }
  for bit = math.floor(math.log(bytes, 2)), 0, -1 do
    lines[#lines + 1] = "A = ${A}${A}" .. (bytes >> bit & 1 == 1 and "x" or "")
  end
  return table.concat(lines, "\n") .. "\n"
end

return {
  case { name = "loops within loops", limit = 100, far = 100000,
    refusal = "a.adl:101: the loops exceed the limit of 100",
    write = function(n) return ("foreach I in 1..1 {\n"):rep(n) .. "task t p" .. ("}"):rep(n) end },
  case { name = "digits of a range", limit = 15, far = 300, refusal = "limit of 15 digits",
    write = function(n)
      return ("foreach I in %s..%s { task t p }"):format(("1"):rep(n), ("1"):rep(n))
    end },
  case { name = "a variable", limit = 32 << 20, far = 1 << 40,
    refusal = "the variable 'A' exceeds the limit of 33554432 bytes",
    write = function(n) return variable_of(n) .. "task t p" end },
  case { name = "a variable that grows slowly", limit = (32 << 20) // 32, far = 2400000,
    refusal = "a.adl:2: the variable 'A' exceeds the limit of 33554432 bytes", is_heavy = true,
    write = function(n)
      return ('A = ""\nforeach I in 1..%d { A = ${A} + %s }\ntask t p'):format(n, ("x"):rep(32))
    end },
  case { name = "expanded text", limit = 254, past = 256, far = 1000000, is_heavy = true,
    refusal = "expand past the limit of 268435456 bytes",
    write = function(n)
      return variable_of(1 << 20) .. ("foreach I in 1..%d { B = ${A}${A} }\ntask t p"):format(n)
    end },
  case { name = "rounds", limit = 5000000, far = 1 << 40, is_heavy = true,
    refusal = "a.adl:1: the loops exceed the limit of 5000000",
    write = function(n) return ("foreach I in 1..%d { }\ntask t p"):format(n) end },
  case { name = "names in lists", limit = 5000000, far = 15000000, is_heavy = true,
    cap = 256, far_cap = 320, refusal = "the lists exceed the limit of 5000000 names",
    write = function(n) return 'A = "' .. ("x;"):rep(n - 1) .. 'x"\ntask t p -i ${A}' end },
  case { name = "tasks", limit = 1000000, far = 1 << 40, is_heavy = true, cap = 2500,
    refusal = "a.adl:1: the workflow exceeds the limit of 1000000 tasks",
    write = function(n) return ("foreach I in 1..%d { task ${I} true }"):format(n) end,
    try = function(n) kit.check("a.adl", n, 0) end },
  case { name = "tasks, a line each", limit = 1000, past = 1000001, far = 4000000,
    refusal = "a.adl:1000001: the workflow exceeds the limit of 1000000 tasks", is_heavy = true,
    write = function(n) return kit.rounds(n, "task @ p\n") end, far_cap = 256,
    try = function(n) kit.check("a.adl", n, 0) end },
  case { name = "edges, by files", limit = 2500, far = 100000, is_heavy = true,
    cap = 700, far_cap = 1000, refusal = "the workflow exceeds the limit of 10000000 edges",
    write = function(n)
      return ("foreach I in 1..%d { task w${I} true -o d/${I} }\n"):format(n)
        .. "foreach I in 1..4000 { task r${I} true -i d }"
    end,
    try = function(n) kit.check("a.adl", n + 4000, n * 4000) end },
}
