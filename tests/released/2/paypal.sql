CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE log (
        sequence INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        tenant TEXT,
        id TEXT,
        type TEXT,
        received_at INTEGER NOT NULL,
        first_of_hour INTEGER NOT NULL,
        origin TEXT NOT NULL,
        size INTEGER NOT NULL,
        token TEXT NOT NULL,
        stale INTEGER NOT NULL,
        routes TEXT NOT NULL,
        object TEXT,
        object_time INTEGER,
        object_sequence INTEGER,
        has_body INTEGER NOT NULL,
        headers TEXT NOT NULL,
        body BLOB
    );
CREATE TABLE journal (
        id INTEGER PRIMARY KEY,
        at INTEGER NOT NULL,
        record TEXT NOT NULL,
        progress TEXT NOT NULL
    );
CREATE TABLE exceptions (
        sequence INTEGER NOT NULL,
        destination TEXT NOT NULL,
        state TEXT NOT NULL,
        at INTEGER NOT NULL,
        ordering_key INTEGER,
        is_held INTEGER NOT NULL,
        is_replay INTEGER NOT NULL,
        replayed_at INTEGER,
        replay_key TEXT,
        tries INTEGER NOT NULL,
        attempts TEXT NOT NULL,
        PRIMARY KEY (sequence, destination)
    ) WITHOUT ROWID;
CREATE TABLE catalog (block INTEGER PRIMARY KEY, terms TEXT NOT NULL);
CREATE TABLE links (sequence INTEGER PRIMARY KEY, at INTEGER NOT NULL);
CREATE TABLE nonces (key TEXT PRIMARY KEY, until INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE bodies (part INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE rejections
        (slot INTEGER PRIMARY KEY, at INTEGER NOT NULL, json TEXT NOT NULL);
INSERT INTO meta VALUES ('health', '{"since":1790853660524,"written_at":1790853660529,"traffic":{"successes":{},"refusals":{},"answered_at":null,"stored_at":null,"previous_secret_at":null,"rejected":{"times":[],"reason":""},"unstored":{"times":[],"reason":""},"tenants":{}},"ration_used_until":0,"alerts":{"known":[],"queue":[],"failures":0,"retry_at":0,"error":null}}');
INSERT INTO meta VALUES ('notes', '{"source":"paypal","paused":false,"previous_secret_at":null,"is_listed":true,"retention":{"dedupe_days":35,"keep_days":14},"cron_at":0,"feed":{"checkpoint":1790853660501,"due_at":0,"result":null,"pass":null,"is_bypassed":false}}');
INSERT INTO meta VALUES ('version', 2.0);
INSERT INTO log VALUES (1, '0f35c29b319693ebcdf36548521481e2f9c6ac78114dbee2a353e28c9ac3dda3', NULL, 'e1', 't', 1790853660480, 1, 'delivery', 28, 'dcbaa4c1cc2d0f379c77088810bcac24', 0, '{"default":null}', NULL, NULL, NULL, 1, '{"accept":"*/*","accept-language":"*","content-type":"text/plain;charset=UTF-8","paypal-cert-url":"https://api.paypal.com/v1/notifications/certs/CERT-1a-2b","paypal-transmission-id":"n1","paypal-transmission-time":"2026-12-30T05:39:20.804Z","sec-fetch-mode":"cors","user-agent":"node"}', X'7B226964223A226531222C226576656E745F74797065223A2274227D');
INSERT INTO journal VALUES (1, 1790853660815, '{"opened_at":1790853660815,"batches":[[{"destination":"default","at":"2026-10-01T11:21:00.539Z","ok":true,"status":null,"ms":22,"detail":null},[1]]],"finished":[1]}', '{"head":1,"head_at":1790853660480,"first_of_hour":1,"accepted":1,"accepted_at":1790853660480,"counts":{"waiting":0,"delivered":1,"dead":0},"skipped":0,"discarded":0,"tracks":{"default":{"cursor":1,"open":[],"last":1,"blocked_through":0,"probed_through":0,"counts":{"waiting":0,"delivered":1,"dead":0},"discarded":0,"attempts":{"delivered":1,"failed":0,"throttled":0,"timeout":0},"paused":false,"pace":{"failed":[],"last_failure":null,"unreached":0,"holds":0,"probe_at":0,"asked_until":0,"successes":null,"next_call_at":0.0}}},"pruned_through":0,"release_1_through":0,"upgrading":null}');
INSERT INTO nonces VALUES ('90050c1bdabed66a2d1809aa2b97bf3bfe6d8a1dd2b858f80e33cb0db87b62f0', 1810853660480);
CREATE INDEX log_object ON log (object) WHERE object IS NOT NULL;
CREATE INDEX exceptions_due ON exceptions (destination, is_replay, at)
        WHERE state = 'waiting' AND NOT is_held;
CREATE INDEX exceptions_key ON exceptions (destination, ordering_key)
        WHERE state = 'waiting' AND ordering_key IS NOT NULL;
CREATE INDEX exceptions_state ON exceptions (destination, state, is_replay)
        WHERE state != 'delivered';
CREATE INDEX exceptions_replayed ON exceptions (destination, replayed_at)
        WHERE state = 'waiting' AND is_replay;
CREATE INDEX nonces_until ON nonces (until);
