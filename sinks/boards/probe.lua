#!lua flags=no-writes
-- Reads what one shard holds of some members, with its cursor, at one moment.
-- KEYS: the cursor, then the ranks and tallies of each member. ARGV: each member, a count, and that many names.
local shard = redis.call('HMGET', KEYS[1], 'positions', 'as_of', 'queued', 'token')
if not shard[1] then return {'closed'} end
if shard[3] then return {'flushing', shard[4]} end

-- A key of the wrong type holds nothing.
local function read(command, key, field)
  local value = redis.pcall(command, key, field)
  return type(value) == 'string' and value or ''
end

local reply, at = {'ok', shard[1], shard[2], redis.call('TIME')[1]}, 1
for k = 2, #KEYS, 2 do
  local member, count = ARGV[at], tonumber(ARGV[at + 1])
  local tally = read('HGET', KEYS[k + 1], member)
  local own = tally ~= '' and string.sub(tally, 2, string.byte(tally) + 1) .. member
  local held = {tally, own or '', own and read('ZSCORE', KEYS[k], own) or ''}
  for i = at + 2, at + 1 + count do
    if ARGV[i] ~= own then
      held[#held + 1] = ARGV[i]
      held[#held + 1] = read('ZSCORE', KEYS[k], ARGV[i])
    end
  end
  reply[#reply + 1], at = held, at + 2 + count
end
return reply
