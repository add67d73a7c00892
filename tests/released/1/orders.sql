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
INSERT INTO meta VALUES ('notes', '{"source":"orders","paused":true,"previous_secret_at":1790845200072,"backoff":{"failed":[6,7,8,9,10],"holds":0,"until":1790857200097},"feed":{"checkpoint":1790849100019,"due_at":1790853900021,"result":{"admitted":0,"at":"2026-10-01T11:20:00.003Z","checkpoint":"2026-10-01T10:05:00.019Z","error":"the feed answered 500","finished":false},"pass":{"since":1790849100019,"until":1790853300003,"cursor":"page 2","pages":1,"landmark":"page 2"}}}');
INSERT INTO meta VALUES ('version', 1.0);
INSERT INTO events VALUES (1, 'a6d53e476d84a3e699408bc47fe4534f4b3af4956bb176011e22314fad7929ae', 'delivered', 'card.updated', 1790845200038, '{"webhook-id":"delivered","webhook-timestamp":"1790845200","x-shop":"é"}', 'replay', 108, 'd9a981af95d8b271a53fa0209d2b3c53', 0, 'c1', 1, 0, 'waiting', 0, '[{"at":"2026-10-01T09:00:00.039Z","detail":null,"ms":8,"ok":true,"status":200}]', 1790853600168, NULL);
INSERT INTO events VALUES (2, '5117e7465f1cde844b7a6268abe922e3fe2c1cf1d1c1a76d8dc67be6663fc88b', 'stale', 'card.updated', 1790845200065, '{"webhook-id":"stale","webhook-timestamp":"1790845200"}', 'delivery', 107, 'd20021310636365d89ab00acdc1cb9c1', 1, 'c1', 1, 0, 'delivered', 1, '[{"at":"2026-10-01T09:00:00.066Z","detail":null,"ms":9,"ok":true,"status":200}]', NULL, 1790845200075);
INSERT INTO events VALUES (3, 'e00ea5702a99fca8c6dd4576c958ab4d82a82c4b661ff3e948f06ffd97aa2113', 'erased', 'card.updated', 1790845200089, '{}', 'delivery', 107, '4c5bf33d4a87ddd6eec524ad29932c8d', 0, NULL, 0, 0, 'delivered', 1, '[{"at":"2026-10-01T09:00:00.090Z","detail":null,"ms":4,"ok":true,"status":200}]', NULL, 1790845200094);
INSERT INTO events VALUES (4, '86d57415eb7e94e74d764b417b3580c7dd64dfa59f6c628b3a8cb1690c2a9234', 'dead', 'card.updated', 1790845200105, '{"webhook-id":"dead","webhook-timestamp":"1790845200"}', 'delivery', 107, '967ecc20a914aabef9fd0a827369c8c4', 0, 'c3', 1, 0, 'dead', 2, '[{"at":"2026-10-01T09:00:00.106Z","detail":null,"ms":3,"ok":false,"status":500},{"at":"2026-10-01T09:00:00.110Z","detail":null,"ms":8,"ok":false,"status":500}]', NULL, 1790845200118);
INSERT INTO events VALUES (5, '27914853188a41ab59bd1824cb606d96bed779ec85f5b8c39728827fd19ec7a8', 'fed', 'card.created', 1790849400044, '{"content-type":"application/json"}', 'feed', 70, '7e9dc88a8ac440002eb5e81a7b05f3da', 0, '', 1, 0, 'delivered', 1, '[{"at":"2026-10-01T10:10:00.044Z","detail":null,"ms":9,"ok":true,"status":200}]', NULL, 1790849400053);
INSERT INTO events VALUES (6, 'd018b7406741cbe864e5833ad244cd343c26a8351afbd728f4dead5d853289c3', 'c4 first', 'card.updated', 1790853600031, '{"webhook-id":"c4 first","webhook-timestamp":"1790853600"}', 'delivery', 108, 'a84abcffdaf2963467129502a5291591', 0, 'c4', 1, 0, 'waiting', 1, '[{"at":"2026-10-01T11:20:00.032Z","detail":null,"ms":55,"ok":false,"status":429}]', 1790857200087, NULL);
INSERT INTO events VALUES (7, '64d1417c311d477667404c54228ed34ae74f244f63db9b574cec26522635c95c', 'c5 first', 'card.updated', 1790853600044, '{"webhook-id":"c5 first","webhook-timestamp":"1790853600"}', 'delivery', 108, '29f6b253e2c4a272152e6b2feed37705', 0, 'c5', 1, 0, 'waiting', 1, '[{"at":"2026-10-01T11:20:00.045Z","detail":null,"ms":49,"ok":false,"status":429}]', 1790857200094, NULL);
INSERT INTO events VALUES (8, '10dbcc0cac593cd78dfcb72f1daff1f4992501990e6a8649d2f3a32cfaa02fb5', 'c6 first', 'card.updated', 1790853600050, '{"webhook-id":"c6 first","webhook-timestamp":"1790853600"}', 'delivery', 108, '9ed5879ae64cc5f6ac7ed4e065a3e298', 0, 'c6', 1, 0, 'waiting', 1, '[{"at":"2026-10-01T11:20:00.051Z","detail":null,"ms":44,"ok":false,"status":429}]', 1790857200095, NULL);
INSERT INTO events VALUES (9, '8c87fe3e8328fd1f7878cea3620c77089eb694b679e8c01c1a19e9145a2008f2', 'c7 first', 'card.updated', 1790853600058, '{"webhook-id":"c7 first","webhook-timestamp":"1790853600"}', 'delivery', 108, '9782fb4478b2a1d180d74ab09dda3742', 0, 'c7', 1, 0, 'waiting', 1, '[{"at":"2026-10-01T11:20:00.059Z","detail":null,"ms":37,"ok":false,"status":429}]', 1790857200096, NULL);
INSERT INTO events VALUES (10, '81681c5c9e1c9c4ff7e6140076cc810edad2cf80848a24e5f027c79b7de41c59', 'c8 first', 'card.updated', 1790853600064, '{"webhook-id":"c8 first","webhook-timestamp":"1790853600"}', 'delivery', 108, 'becec97b624684b60b0377618da77759', 0, 'c8', 1, 0, 'waiting', 1, '[{"at":"2026-10-01T11:20:00.065Z","detail":null,"ms":32,"ok":false,"status":429}]', 1790857200097, NULL);
INSERT INTO events VALUES (11, 'b0fa63bd3e66b11545eb2c8d7fcdff4fb4027f190f12b3ae192ee0247494f14f', 'c4 second', 'card.updated', 1790853600103, '{"webhook-id":"c4 second","webhook-timestamp":"1790853600"}', 'delivery', 108, '4e9a92770b6d4c15117ab55544fa4cc6', 0, 'c4', 1, 0, 'waiting', 0, '[]', NULL, NULL);
INSERT INTO events VALUES (12, 'c3005457b1b84dc78863221aaa66a8fe3045f2b433a68b28b7e646d5503dae52', 'large', NULL, 1790853600147, '{"webhook-id":"large","webhook-timestamp":"1790853600"}', 'delivery', 1048590, 'd4525f32d8e49c89a8edeba695ed352c', 0, '', 1, 0, 'waiting', 0, '[]', 1790853600150, NULL);
INSERT INTO counts VALUES (8, 3, 1);
INSERT INTO volume VALUES (497457, 4);
INSERT INTO volume VALUES (497458, 1);
INSERT INTO volume VALUES (497459, 7);
INSERT INTO rejections VALUES (1, 1790849400019, '{"at":"2026-10-01T09:00:00.149Z","bytes":15,"causes":[{"code":"unexplained","fix":"Copy the secret again for this very endpoint (test and live ones differ), and verify the body''s raw bytes.","message":"None of 24 repaired versions verifies. A wrong secret and a changed body look alike, so this cannot tell which it is. The search stopped at its limit, before trying everything.","proven":false}],"code":"signature_mismatch","message":"no signature matches: tried 1 signature(s) with 2 secret(s) over a body of 15 bytes"}');
INSERT INTO objects VALUES ('["card","c1"]', 1790841900000, 10, 1790845200038);
INSERT INTO objects VALUES ('["card","c2"]', 1790841660000, 2, 1790845200089);
INSERT INTO objects VALUES ('["card","c3"]', 1790841720000, 3, 1790845200106);
INSERT INTO objects VALUES ('["card","c4"]', 1790842260000, 21, 1790853600103);
INSERT INTO objects VALUES ('["card","c5"]', 1790842200000, 20, 1790853600045);
INSERT INTO objects VALUES ('["card","c6"]', 1790842200000, 20, 1790853600050);
INSERT INTO objects VALUES ('["card","c7"]', 1790842200000, 20, 1790853600059);
INSERT INTO objects VALUES ('["card","c8"]', 1790842200000, 20, 1790853600064);
INSERT INTO bodies VALUES (32, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30353A30305A222C2273657175656E6365223A31302C226F626A656374223A7B2274797065223A2263617264222C226964223A226331227D7D');
INSERT INTO bodies VALUES (64, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30343A30305A222C2273657175656E6365223A392C226F626A656374223A7B2274797065223A2263617264222C226964223A226331227D7D');
INSERT INTO bodies VALUES (128, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30323A30305A222C2273657175656E6365223A332C226F626A656374223A7B2274797065223A2263617264222C226964223A226333227D7D');
INSERT INTO bodies VALUES (160, X'7B226964223A22666564222C2274797065223A22636172642E63726561746564222C22637265617465645F6174223A22323032362D31302D30315430393A33303A30305A227D');
INSERT INTO bodies VALUES (192, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31303A30305A222C2273657175656E6365223A32302C226F626A656374223A7B2274797065223A2263617264222C226964223A226334227D7D');
INSERT INTO bodies VALUES (224, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31303A30305A222C2273657175656E6365223A32302C226F626A656374223A7B2274797065223A2263617264222C226964223A226335227D7D');
INSERT INTO bodies VALUES (256, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31303A30305A222C2273657175656E6365223A32302C226F626A656374223A7B2274797065223A2263617264222C226964223A226336227D7D');
INSERT INTO bodies VALUES (288, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31303A30305A222C2273657175656E6365223A32302C226F626A656374223A7B2274797065223A2263617264222C226964223A226337227D7D');
INSERT INTO bodies VALUES (320, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31303A30305A222C2273657175656E6365223A32302C226F626A656374223A7B2274797065223A2263617264222C226964223A226338227D7D');
INSERT INTO bodies VALUES (352, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31313A30305A222C2273657175656E6365223A32312C226F626A656374223A7B2274797065223A2263617264222C226964223A226334227D7D');
INSERT INTO bodies VALUES (384, CAST(replace(hex(zeroblob(524288)), '0', 'x') AS BLOB));
INSERT INTO bodies VALUES (385, X'2C20616E64207468652072657374');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('events', 12);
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
