-- A newspaper's night: prose is made up, packed, checked for spelling, and a puzzle is solved.
-- Usage: lua gazette.lua ROUNDS

local state = 7

local function random(limit)
  state = (state * 69069 + 1) % 4294967296
  return (state >> 12) % limit + 1
end

local syllables = { "ka", "ro", "min", "te", "sul", "va", "ne", "dor", "i", "pra" }

local function make_word()
  local word = ""
  for _ = 1, random(3) do word = word .. syllables[random(#syllables)] end
  return word
end

local function make_prose(length)
  local words = {}
  for index = 1, length do
    words[index] = make_word() .. (random(9) == 1 and "." or "")
  end
  return (table.concat(words, " "):gsub("%. %l", string.upper))
end

local function pack(text)
  local codes, known, count, phrase = {}, {}, 256, ""
  for at = 1, #text do
    local letter = text:sub(at, at)
    if phrase == "" or known[phrase .. letter] then
      phrase = phrase .. letter
    else
      table.insert(codes, known[phrase] or phrase:byte())
      count = count + 1
      known[phrase .. letter], phrase = count, letter
    end
  end
  return codes
end

local function distance(one, other)
  local above = {}
  for column = 0, #other do above[column] = column end
  for row = 1, #one do
    local here = { [0] = row }
    for column = 1, #other do
      local change = one:byte(row) == other:byte(column) and 0 or 1
      here[column] = math.min(above[column] + 1, here[column - 1] + 1, above[column - 1] + change)
    end
    above = here
  end
  return above[#other]
end

local function count_misprints(text)
  local misprints, accepted = 0, { "karo", "minte", "sulva", "nedor" }
  for word in text:sub(1, 300):gmatch("%a+") do
    local is_sound = pcall(function()
      for _, right in ipairs(accepted) do
        if distance(word:lower(), right) <= 2 then return end
      end
      error({ word = word })
    end)
    if not is_sound then misprints = misprints + 1 end
  end
  return misprints
end

local function queens(size)
  local columns, rising, falling = {}, {}, {}
  local function place(row)
    if row > size then return 1 end
    local ways = 0
    for column = 1, size do
      local up, down = row + column, row - column + size
      if not (columns[column] or rising[up] or falling[down]) then
        columns[column], rising[up], falling[down] = true, true, true
        ways = ways + place(row + 1)
        columns[column], rising[up], falling[down] = false, false, false
      end
    end
    return ways
  end
  return place(1)
end

local sum = 0
for _ = 1, tonumber(arg[1]) do
  local text = make_prose(400)
  sum = sum + #pack(text) + count_misprints(text) + queens(7)
end
print(sum)
