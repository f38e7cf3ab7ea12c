-- A warehouse's day: orders are written as text, parsed, routed over a grid and reported.
-- Usage: lua warehouse.lua SEED ROUNDS

local state = tonumber(arg[1])

local function random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return (state >> 8) % limit + 1
end

local Heap = {}
Heap.__index = Heap

function Heap:push(item)
  local at = #self + 1
  while at > 1 and self[at // 2].cost > item.cost do
    self[at] = self[at // 2]
    at = at // 2
  end
  self[at] = item
end

function Heap:pop()
  local top, last = self[1], table.remove(self)
  local at, size = 1, #self
  while 2 * at <= size do
    local child = 2 * at
    if child < size and self[child + 1].cost < self[child].cost then child = child + 1 end
    if self[child].cost >= last.cost then break end
    self[at] = self[child]
    at = child
  end
  if size > 0 then self[at] = last end
  return top
end

local function distances(width)
  local floor, best = {}, { 0 }
  for cell = 1, width * width do floor[cell] = random(9) + 0.5 end
  local open = setmetatable({ { cell = 1, cost = 0 } }, Heap)
  while #open > 0 do
    local here = open:pop()
    for _, step in ipairs({ 1, -1, width, -width }) do
      local cell = here.cell + step
      local cost = floor[cell] and here.cost + floor[cell]
      if cost and cost < (best[cell] or math.huge) then
        best[cell] = cost
        open:push({ cell = cell, cost = cost })
      end
    end
  end
  return best
end

local goods = { "bolt", "washer", "hinge", "bracket", "spring", "valve", "gasket", "rivet" }

local function write_orders(count, shelves)
  local lines = {}
  for number = 1, count do
    local name = goods[random(#goods)] .. "-" .. random(40)
    lines[number] = string.format("%d x %s @%d", random(50), name, random(shelves))
  end
  return table.concat(lines, "\n")
end

local function read_orders(text)
  return coroutine.wrap(function()
    for amount, name, shelf in text:gmatch("(%d+) x ([%w-]+) @(%d+)") do
      coroutine.yield({ amount = tonumber(amount), name = name:upper(), shelf = tonumber(shelf) })
    end
  end)
end

local function day()
  local best = distances(20)
  local totals, rows = {}, {}
  for order in read_orders(write_orders(300, #best)) do
    local row = totals[order.name] or { name = order.name, work = 0 }
    row.work = row.work + math.sqrt(order.amount) * best[order.shelf]
    totals[order.name] = row
  end
  for _, row in pairs(totals) do rows[#rows + 1] = row end
  table.sort(rows, function(a, b) return a.work > b.work or a.work == b.work and a.name < b.name end)
  local sum = 0
  for rank, row in ipairs(rows) do
    sum = (sum * 31 + rank * row.name:byte(-1) + math.floor(row.work)) & 0xffffff
  end
  return sum
end

local sum = 0
for _ = 1, tonumber(arg[2]) do sum = sum ~ day() end
print(sum)
