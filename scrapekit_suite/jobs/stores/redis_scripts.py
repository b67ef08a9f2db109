"""The Lua that makes each step of a shared run atomic in Redis."""

KEYS = ("notes", "queue", "seen", "claims", "log")

_NAMES = f"local {', '.join(KEYS)} = unpack(KEYS)\n"
# A late write must not bring back part of a run that was removed.
_IF_THERE = (
    _NAMES
    + """
if redis.call('EXISTS', notes) == 0 then return redis.error_reply('NOGROUP') end
"""
)

BEGIN = (
    _NAMES
    + """
if redis.call('HSETNX', notes, 'header', ARGV[1]) == 1 then
  redis.call('XGROUP', 'CREATE', queue, 'workers', '0', 'MKSTREAM')
  redis.call('XADD', queue, '*', 'data', ARGV[2])
end
return redis.call('HGET', notes, 'header')
"""
)

# Takes over what has not been renewed in time, then what is new.
LEASE = (
    _IF_THERE
    + """
local worker, count, takes_suspect, idle = ARGV[1], tonumber(ARGV[2]), ARGV[3] == '1', ARGV[4]
local leases = {}
for _, stale in ipairs(redis.call('XPENDING', queue, 'workers', 'IDLE', idle, '-', '+', 1000)) do
  local deaths = stale[4]
  if #leases < count and (deaths < 2 or takes_suspect) then
    takes_suspect = takes_suspect and deaths < 2
    local task = redis.call('XCLAIM', queue, 'workers', worker, 0, stale[1])[1]
    table.insert(leases, {task[1], task[2][2], deaths})
  end
end
local left = count - #leases
local new = left > 0 and
  redis.call('XREADGROUP', 'GROUP', 'workers', worker, 'COUNT', left, 'STREAMS', queue, '>')
for _, task in ipairs(new and new[1][2] or {}) do
  table.insert(leases, {task[1], task[2][2], 0})
end
return leases
"""
)

RELEASE = (
    _IF_THERE
    + """
for _, receipt in ipairs(ARGV) do
  if redis.call('XACK', queue, 'workers', receipt) == 1 then
    redis.call('XADD', queue, '*', 'data', redis.call('XRANGE', queue, receipt, receipt)[1][2][2])
    redis.call('XDEL', queue, receipt)
  end
end
"""
)

COMMIT = (
    _IF_THERE
    + """
local all = 1
for _, commit in ipairs(cjson.decode(ARGV[1])) do
  local receipt, tasks, data, names = unpack(commit)
  if receipt ~= '' and redis.call('XACK', queue, 'workers', receipt) == 0 then
    all = 0
  else
    if receipt ~= '' then redis.call('XDEL', queue, receipt) end
    for _, task in ipairs(tasks) do
      local before = redis.call('HGET', seen, task[1])
      if not before or task[2] < tonumber(before) then
        redis.call('HSET', seen, task[1], task[2])
        redis.call('XADD', queue, '*', 'data', task[3])
      end
    end
    local lost = {}
    for index, name in ipairs(names) do
      if name ~= '' and redis.call('SADD', claims, name) == 0 then
        table.insert(lost, index - 1)
        if index == 1 then break end
      end
    end
    if data ~= '' then
      redis.call('RPUSH', log, '[[' .. table.concat(lost, ',') .. '],' .. data .. ']')
    end
  end
end
return all
"""
)

REOPEN = (
    _IF_THERE
    + """
local index = ARGV[1] - 1
if redis.call('LINDEX', log, index) == 'null' then return end
redis.call('LSET', log, index, 'null')
redis.call('XADD', queue, '*', 'data', ARGV[2])
for number = 3, #ARGV do redis.call('SREM', claims, ARGV[number]) end
"""
)

CHECK = _IF_THERE
SET_NOTE = _IF_THERE + "redis.call('HSET', notes, ARGV[1], ARGV[2])"

SET_NOTE_ONCE = (
    _IF_THERE
    + """
redis.call('HSETNX', notes, ARGV[1], ARGV[2])
return redis.call('HGET', notes, ARGV[1])
"""
)

TAKE_TURN = """
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1
"""
END_TURN = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"

_NOW = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
"""

# Gives up some of a host's places and asks for others. It returns how many it got, and the
# milliseconds until the next turn if a delay holds the rest back. Redis keeps the time, as the
# workers' clocks may differ.
TRADE_PLACES = (
    _NOW
    + """
local places, turn = unpack(KEYS)
local left, wanted, limit, delay, life = unpack(cjson.decode(ARGV[1]))
for _, token in ipairs(left) do redis.call('ZREM', places, token) end
redis.call('ZREMRANGEBYSCORE', places, 0, now)
local wait, free, got = redis.call('PTTL', turn) + 1, limit - redis.call('ZCARD', places), 0
for _, token in ipairs(wanted) do
  if wait > 0 or (free <= 0 and not redis.call('ZSCORE', places, token)) then break end
  free, got, wait = free - redis.call('ZADD', places, now + life, token), got + 1, delay
  if delay > 0 then redis.call('SET', turn, 1, 'PX', delay) end
end
redis.call('PEXPIRE', places, life)
return {got, math.max(wait, 0)}
"""
)

KEEP_PLACES = (
    _NOW
    + """
for index, places in ipairs(KEYS) do
  redis.call('ZADD', places, 'XX', now + ARGV[1], ARGV[index + 1])
  redis.call('PEXPIRE', places, ARGV[1])
end
"""
)

PAUSE = """
if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[1]) then
  redis.call('SET', KEYS[1], 1, 'PX', ARGV[1])
end
"""
