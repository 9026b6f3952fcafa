-- Made anew with each version of the tables.
DROP FUNCTION IF EXISTS messor.announce, messor.commit, messor.beat, messor.deal;

-- Numbered under the harvest's row lock, so that a reader who has one has all before it.
CREATE FUNCTION messor.announce(of int, letters bytea, action text, is_lasting bool) RETURNS void AS $$
  WITH next AS (UPDATE messor.harvest SET bulletins = bulletins + 1 WHERE id = of RETURNING bulletins)
  INSERT INTO messor.bulletin SELECT of, bulletins, letters, action, is_lasting FROM next
$$ LANGUAGE sql;

CREATE FUNCTION messor.commit(
  of int, who int, fence bigint, new_checkpoint bytea, has_batch bool, idle bool, heard int,
  site_shards int[], site_keys bigint[], site_work bigint[],
  slot_keys bigint[], slot_parts smallint[], slot_bytes bytea[],
  stream_keys bigint[], stream_parts smallint[], stream_ends bigint[], stream_bytes bytea[],
  log_keys bigint[], log_parts smallint[], log_bytes bytea[],
  mail_taken bigint[], mail_recipients int[], mail_letters bytea[], bulletin bytea,
  memory_keys bigint[], memory_payloads bigint[], memory_warcs text[], memory_bytes bytea[],
  unsecured_warcs text[], unsecured_entries bytea[]
) RETURNS bool AS $$
BEGIN
  -- The lock keeps the lease from being ended meanwhile, but not from being renewed.
  PERFORM FROM messor.lease WHERE token = fence FOR KEY SHARE;
  IF has_batch AND NOT FOUND THEN RETURN false; END IF;
  UPDATE messor.worker SET checkpoint = new_checkpoint, batches = batches + has_batch::int, is_idle = idle,
    bulletins_read = heard WHERE id = who AND token = fence;
  IF NOT FOUND THEN RETURN false; END IF;

  INSERT INTO messor.site AS old SELECT of, * FROM unnest(site_shards, site_keys, site_work)
    ON CONFLICT (harvest, shard, key) DO UPDATE SET work = excluded.work WHERE old.work <> excluded.work;
  INSERT INTO messor.slot SELECT key, of, part, bytes FROM unnest(slot_keys, slot_parts, slot_bytes) new(key, part, bytes)
    ON CONFLICT (harvest, key, part) DO UPDATE SET bytes = excluded.bytes;
  INSERT INTO messor.stream
    SELECT key, finish + coalesce((SELECT max(old.finish) FROM messor.stream old
      WHERE (old.harvest, old.key, old.part) = (of, new.key, new.part)), 0), of, part, bytes
    FROM unnest(stream_keys, stream_parts, stream_ends, stream_bytes) new(key, part, finish, bytes);
  INSERT INTO messor.log (harvest, key, part, bytes) SELECT of, * FROM unnest(log_keys, log_parts, log_bytes);
  DELETE FROM messor.mail WHERE id = ANY (mail_taken);
  INSERT INTO messor.mail (harvest, recipient, letters) SELECT of, * FROM unnest(mail_recipients, mail_letters);
  INSERT INTO messor.unsecured (warc, entries)
    SELECT * FROM unnest(unsecured_warcs, unsecured_entries) new(warc, entries)
    WHERE NOT EXISTS (SELECT FROM messor.uploaded WHERE uploaded.warc = new.warc);
  -- A URL's earlier capture stays only as the original of its payload.
  DELETE FROM messor.memory WHERE key = ANY (memory_keys) AND payload IS NULL;
  UPDATE messor.memory SET key = NULL WHERE key = ANY (memory_keys);
  INSERT INTO messor.memory (key, payload, warc, bytes)
    SELECT * FROM unnest(memory_keys, memory_payloads, memory_warcs, memory_bytes);
  IF bulletin <> '' THEN PERFORM messor.announce(of, bulletin, NULL, false); END IF;
  RETURN true;
END
$$ LANGUAGE plpgsql SET enable_seqscan = off SET jit = off;

-- Renews a lease, ends those that have run out, and ends the harvest if all is done. No row: the lease is gone.
CREATE FUNCTION messor.beat(of int, fence bigint, seconds float8)
RETURNS TABLE (workers int, share int, held int, free int, is_over bool) AS $$
BEGIN
  UPDATE messor.lease SET expires = clock_timestamp() + seconds * interval '1s' WHERE token = fence;
  IF NOT FOUND THEN RETURN; END IF;
  DELETE FROM messor.lease WHERE token IN
    (SELECT token FROM messor.lease WHERE expires < clock_timestamp() FOR UPDATE SKIP LOCKED);
  UPDATE messor.harvest h SET ending = 0 WHERE id = of AND ending IS NULL
    AND NOT EXISTS (SELECT FROM messor.lease JOIN messor.worker ON worker.id = lease.worker WHERE lease.harvest = of
      AND NOT (is_idle AND bulletins_read = h.bulletins AND worker.token = lease.token))
    AND NOT EXISTS (SELECT FROM messor.shard WHERE harvest = of AND token IS NULL)
    AND NOT EXISTS (SELECT FROM messor.mail WHERE harvest = of AND recipient >= 0);
  RETURN QUERY SELECT leases::int, (shards / leases + (older < shards % leases)::int)::int, ours::int, unheld::int,
      (SELECT ending IS NOT NULL FROM messor.harvest WHERE id = of)
    FROM (SELECT count(*) leases, count(*) FILTER (WHERE token < fence) older FROM messor.lease WHERE harvest = of) l,
      (SELECT count(*) shards, count(*) FILTER (WHERE token = fence) ours, count(*) FILTER (WHERE token IS NULL) unheld
        FROM messor.shard WHERE harvest = of) s;
END
$$ LANGUAGE plpgsql;

-- Gives back or takes shards until the lease has its share, or none is free.
CREATE FUNCTION messor.deal(of int, fence bigint, share int) RETURNS int[] AS $$
DECLARE
  surplus int := (SELECT count(*) FROM messor.shard WHERE harvest = of AND token = fence) - share;
BEGIN
  UPDATE messor.worker SET is_idle = false WHERE harvest = of AND token = fence;
  UPDATE messor.shard SET token = NULL WHERE harvest = of AND number IN
    (SELECT number FROM messor.shard WHERE harvest = of AND token = fence ORDER BY number DESC LIMIT greatest(surplus, 0));
  UPDATE messor.shard SET token = fence WHERE harvest = of AND number = ANY (ARRAY(
    SELECT number FROM messor.shard WHERE harvest = of AND token IS NULL ORDER BY number
    LIMIT greatest(-surplus, 0) FOR UPDATE SKIP LOCKED));
  RETURN ARRAY(SELECT number FROM messor.shard WHERE harvest = of AND token = fence);
END
$$ LANGUAGE plpgsql;
