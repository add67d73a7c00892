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
INSERT INTO meta VALUES ('directory', '{"ledgers":["backlog","orders","paypal","shops"]}');
INSERT INTO meta VALUES ('health', '{"since":1790853660571,"written_at":1790853660571,"traffic":{"successes":{},"refusals":{},"answered_at":null,"stored_at":null,"previous_secret_at":null,"rejected":{"times":[],"reason":""},"unstored":{"times":[],"reason":""},"tenants":{}},"ration_used_until":0,"alerts":{"known":[],"queue":[],"failures":0,"retry_at":0,"error":null}}');
INSERT INTO meta VALUES ('notes', '{"source":"(directory)","paused":false,"previous_secret_at":null,"is_listed":false,"retention":{"dedupe_days":35,"keep_days":14},"cron_at":0,"feed":{"checkpoint":1790853660569,"due_at":0,"result":null,"pass":null,"is_bypassed":false}}');
INSERT INTO meta VALUES ('version', 2.0);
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
