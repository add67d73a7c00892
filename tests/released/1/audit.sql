CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE events (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL UNIQUE,
        id TEXT,
        type TEXT,
        received_at INTEGER NOT NULL,
        headers TEXT NOT NULL,
        origin TEXT NOT NULL,
        size INTEGER NOT NULL,
        token TEXT NOT NULL,
        stale INTEGER NOT NULL,
        lane TEXT,
        has_body INTEGER NOT NULL DEFAULT 1,
        linked INTEGER NOT NULL DEFAULT 0,
        state TEXT NOT NULL DEFAULT 'waiting',
        tries INTEGER NOT NULL DEFAULT 0,
        attempts TEXT NOT NULL DEFAULT '[]',
        due_at INTEGER,
        settled_at INTEGER
    );
CREATE TABLE counts (waiting INTEGER NOT NULL, delivered INTEGER NOT NULL, dead INTEGER NOT NULL);
CREATE TABLE volume (hour INTEGER PRIMARY KEY, events INTEGER NOT NULL);
CREATE TABLE rejections (slot INTEGER PRIMARY KEY, at INTEGER NOT NULL, json TEXT NOT NULL);
CREATE TABLE objects (
        object TEXT PRIMARY KEY,
        time INTEGER,
        sequence INTEGER,
        seen_at INTEGER NOT NULL
    ) WITHOUT ROWID;
CREATE TABLE bodies (part INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
INSERT INTO meta VALUES ('notes', '{"source":"audit","paused":false,"previous_secret_at":null,"backoff":{"failed":[],"holds":0,"until":0},"feed":{"checkpoint":1790672400053,"due_at":0,"result":null,"pass":null}}');
INSERT INTO meta VALUES ('version', 1.0);
INSERT INTO events VALUES (1, 'ddf224f87d45d684e08a039ae6e73f1cdd7a2b99c333fff459c7d2b4b7accafa', 'dead', NULL, 1790672400045, '{"webhook-id":"dead","webhook-timestamp":"1790672400"}', 'delivery', 3, '3d137db982fd9151c5451d2b398b23a2', 0, NULL, 1, 0, 'dead', 1, '[{"at":"2026-09-29T09:00:00.057Z","detail":"Error: queue is down","ms":0,"ok":false,"status":null}]', NULL, 1790672400058);
INSERT INTO events VALUES (2, '650df4a14ae768ae1e59131069364a9ef3787f74c0401a35c3eb626c60e4e1ea', 'linked', NULL, 1790672460016, '{"webhook-id":"linked","webhook-timestamp":"1790672460"}', 'delivery', 130000, '3b60ab4a5e4497b4eedc4f22ea0bcd3d', 0, NULL, 1, 1, 'delivered', 1, '[{"at":"2026-09-29T09:01:00.017Z","detail":null,"ms":8,"ok":true,"status":null}]', NULL, 1790672460025);
INSERT INTO counts VALUES (0, 1, 1);
INSERT INTO bodies VALUES (32, X'FF00FE');
INSERT INTO bodies VALUES (64, CAST(replace(hex(zeroblob(65000)), '0', 'x') AS BLOB));
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('events', 3);
CREATE INDEX events_due ON events (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX events_kept ON events (linked, settled_at) WHERE state = 'delivered' AND has_body;
CREATE INDEX events_bare ON events (received_at) WHERE NOT has_body;
CREATE INDEX events_received ON events (received_at);
CREATE INDEX events_state ON events (state);
CREATE INDEX events_type ON events (type);
CREATE INDEX events_id ON events (id);
CREATE TRIGGER count_admitted AFTER INSERT ON events BEGIN
        UPDATE counts SET waiting = waiting + 1;
        INSERT INTO volume VALUES (new.received_at / 3600000, 1) ON CONFLICT DO UPDATE SET events = events + 1;
    END;
CREATE TRIGGER count_moved AFTER UPDATE OF state ON events WHEN new.state != old.state BEGIN
        UPDATE counts SET waiting = waiting + (new.state = 'waiting') - (old.state = 'waiting'),
            delivered = delivered + (new.state = 'delivered') - (old.state = 'delivered'),
            dead = dead + (new.state = 'dead') - (old.state = 'dead');
    END;
CREATE TRIGGER count_pruned AFTER DELETE ON events BEGIN
        UPDATE counts SET delivered = delivered - (old.state = 'delivered'), dead = dead - (old.state = 'dead');
    END;
CREATE INDEX events_lane ON events (lane) WHERE state = 'waiting' AND lane IS NOT NULL;
CREATE TRIGGER lane_moves AFTER UPDATE OF state ON events
     WHEN new.lane IS NOT NULL AND new.state != 'waiting' BEGIN
        UPDATE events SET due_at = new.settled_at WHERE due_at IS NULL AND sequence =
            (SELECT min(sequence) FROM events INDEXED BY events_lane WHERE lane = new.lane AND state = 'waiting');
    END;
CREATE INDEX objects_seen ON objects (seen_at);
CREATE TRIGGER body_dropped AFTER UPDATE OF has_body ON events WHEN NOT new.has_body BEGIN
        DELETE FROM bodies WHERE part BETWEEN new.sequence * 32 AND new.sequence * 32 + 31;
    END;
