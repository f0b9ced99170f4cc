-- Exercises each part of the interpreter. Prints nothing that depends on addresses or the clock.

-- Numbers. Formatting a float goes through variadic C functions.
assert(tostring(1.5) == "1.5")
print(7 // 2, -7 // 2, 7 % -3, 2 ^ 10, 7 / 2, 1e308 * 10, math.maxinteger + 1, -7.5 // 2)
print(0xff & 0x0f, 1 << 63, -1 >> 1, 5 ~ 3, ~0, math.ult(1, -1), math.tointeger(3.0))
print(string.format("%5d|%-8.3f|%x|%q|%g|%s", 42, math.pi, 48879, "a\n\0b", 1e-7, nil))
print(tonumber("0x1p4"), tonumber("  12  "), tonumber("z", 36), tonumber("1e"), math.fmod(-7, 3))
local hash = 0
for i = 1, 20000 do hash = (hash * 31 + i * i ~ hash >> 7) % 1000000007 end
print(hash)

-- Strings.
local text = ("the quick brown fox "):rep(50)
print(#text, text:find("b%a+"), text:gsub("%w+", string.upper):sub(1, 30), text:reverse():byte(1, 4))
print(("key = value"):match("^(%w+)%s*=%s*(%w+)$"), ("f(a(b)c)d"):match("%b()"))
print(string.unpack("<i3>I8dz", string.pack("<i3>I8dz", -5, 1 << 40, 0.25, "end")))
print(utf8.char(228, 8364, 128512), utf8.len("äö€"), utf8.codepoint("€"))

-- Tables.
local list, seed = {}, 1
for i = 1, 3000 do
  seed = (seed * 1103515245 + 12345) % 2147483648
  list[i] = seed % 10007
end
table.sort(list, function(a, b) return a > b end)
table.insert(list, 2, -1)
print(table.concat(list, ",", 1, 8), table.remove(list), #table.move(list, 1, 100, 3, {}) >= 0)
local map, sum = {}, 0
for i = 1, 2000 do map["k" .. i], map[i + 0.5] = i, -2 * i end
for _, value in pairs(map) do sum = sum + value end
print(sum, select("#", table.unpack(list, 1, 200)))

-- Closures, metatables and errors.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local Vector = {}
Vector.__index = Vector
Vector.__add = function(a, b) return setmetatable({ x = a.x + b.x }, Vector) end
Vector.__tostring = function(v) return "<" .. v.x .. ">" end
Vector.__close = function(v) print("closed", v) end
do
  local v <close> = setmetatable({ x = fib(20) }, Vector)
  print(v + v)
end
print(pcall(error, "plain"))
print(pcall(function() return #5 end))
print(pcall(function() local t = {} return t.a.b end))
print(load("return 1 +"))

-- Coroutines, the compiler and the collector.
local squares = coroutine.wrap(function(n)
  for i = 1, n do coroutine.yield(i * i) end
end)
print(squares(3), squares(), squares())
local chunk = load("local n = 0 ::again:: n = n + ... if n < 100 then goto again end return n")
print(load(string.dump(chunk), "dumped", "b")(7), debug.getinfo(fib, "S").linedefined)
for _, mode in ipairs { "generational", "incremental" } do
  collectgarbage(mode)
  local weak = setmetatable({}, { __mode = "v" })
  for i = 1, 5000 do weak[i] = { i } end
  collectgarbage()
  print(mode, next(weak))
end
print(os.date("!%Y-%m-%d", 86400 * 365))
