local sides = require "spec.limits.sides"

-- A sanitizer reserves more address space than any cap.
describe("both sides of the limit on #plain", function()
  for _, case in ipairs(sides.cases) do
    if not case.is_heavy then
      it(case.name, function() assert.is_nil(select(2, sides.try(case))) end)
    end
  end
end)
