-- Prints the demo's answers and checks them.
local report = {}

---@class Answer
---@field length integer
---@field nodes integer
---@field attempt? integer

---@param answer Answer
---@param expected Answer|Puzzle
---@return boolean
local function matches(answer, expected)
  return answer.length == (expected.length or answer.length)
    and answer.nodes == (expected.nodes or answer.nodes)
end

---@param source string
---@param expected Answer|Puzzle
---@return string
local function mismatch(source, expected)
  return ("WRONG: %s has length %s, nodes %s")
    :format(source, expected.length or "-", expected.nodes or "-")
end

---@param puzzles Puzzle[]
---@param answers Answer[] from the pool
---@param serial Answer[] from one process
---@return boolean correct whether all answers agree with the serial run and with the file
function report.answers(puzzles, answers, serial)
  local layout, wrong = "%8s %7s %10s  %s", 0
  print("\n  puzzle  length      nodes")
  for i, puzzle in ipairs(puzzles) do
    local answer, note = answers[i], ""
    if not matches(answer, serial[i]) then
      note, wrong = mismatch("the serial run", serial[i]), wrong + 1
    elseif not matches(answer, puzzle) then
      note, wrong = mismatch("the file", puzzle), wrong + 1
    elseif puzzle.length or puzzle.nodes then
      note = "as in the file"
    end
    local line = layout:format(puzzle.id, answer.length, answer.nodes, note)
    print((line:gsub(" +$", "")))
  end
  print(wrong == 0 and "\nEvery answer agrees with the serial run."
    or ("\nWrong answers: %d of %d."):format(wrong, #puzzles))
  return wrong == 0
end

return report
