-- Grows and drops binary trees beside one that stays: about 1.8 million allocations, nearly all through realloc.
-- Writes its totals to the file that the first argument names.
local function grow(depth)
  return depth > 0 and { grow(depth - 1), grow(depth - 1) } or {}
end

local function nodes(tree)
  local left, right = tree[1], tree[2]
  return left and 1 + nodes(left) + nodes(right) or 1
end

local lasting = grow(15)
local total = 0
for round = 1, 200 do
  local label = string.rep("x", round) .. round
  total = total + nodes(grow(11)) + #label
end

local result = assert(io.open(arg[1], "w"))
result:write(total, " ", nodes(lasting), "\n")
result:close()
