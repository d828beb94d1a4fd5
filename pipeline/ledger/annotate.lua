#!lua flags=allow-oom
-- Sets a reader's field in the head of a ledger that exists. An alarm that is new also spoils the writer's token.
-- So does being forgotten again, as a memory that is being restored may already be out of date.
local head, field, value, alarm = KEYS[1], ARGV[1], ARGV[2], ARGV[3] == '1'

if redis.call('HEXISTS', head, 'state') == 0 then return 0 end
if redis.call('HSET', head, field, value) == 1 and alarm or field == 'forgotten' then
  redis.call('HSET', head, 'token', redis.call('HGET', head, 'token') .. '?')
end
return 1
