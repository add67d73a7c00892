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
INSERT INTO meta VALUES ('health', '{"since":1790853662310,"written_at":1790853662319,"traffic":{"successes":{},"refusals":{},"answered_at":null,"stored_at":null,"previous_secret_at":null,"rejected":{"times":[],"reason":""},"unstored":{"times":[],"reason":""},"tenants":{}},"ration_used_until":0,"alerts":{"known":[{"source":"orders","code":"feed_failing","destination":null,"since":"2026-10-01T11:21:02.310Z","is_firing":true,"resolves_from":0},{"source":"orders","code":"destination_down","destination":null,"since":"2026-10-01T11:21:02.310Z","is_firing":true,"resolves_from":0},{"source":"orders","code":"dead_events","destination":null,"since":null,"is_firing":false,"resolves_from":1790857262319}],"queue":[{"text":"hooksill: `orders` has a problem: the feed could not be read: the feed answered 500.\nFix: check `feed` and its API key, then run `hooksill reconcile orders`.","source":"orders","code":"feed_failing","state":"firing"},{"text":"hooksill: `orders` has a problem: the destination `default` is down: its last tries failed.\nFix: bring it back, and what waits follows by itself; `hooksill resume orders --destination default` ends the back-off.","source":"orders","code":"destination_down","state":"firing"},{"text":"hooksill: `orders` has a problem: 1 event ran out of retries.\nFix: mend the cause and run `hooksill replay orders --state dead`, or give up with `hooksill discard orders --state dead`.","source":"orders","code":"dead_events","state":"firing"},{"text":"hooksill: `orders` no longer has the problem `dead_events`.","source":"orders","code":"dead_events","state":"resolved"}],"failures":1,"retry_at":1790853664317,"error":"ALERT_URL answered 500"}}');
INSERT INTO meta VALUES ('notes', '{"source":"orders","paused":true,"previous_secret_at":1790845200072,"is_listed":true,"retention":{"dedupe_days":35,"keep_days":14},"cron_at":0,"feed":{"checkpoint":1790849100019,"due_at":1790853900021,"result":{"at":"2026-10-01T11:20:00.003Z","admitted":0,"finished":false,"error":"the feed answered 500","checkpoint":"2026-10-01T10:05:00.019Z"},"pass":{"since":1790849100019,"until":1790853300003,"cursor":"page 2","pages":1,"landmark":"page 2"},"is_bypassed":false}}');
INSERT INTO meta VALUES ('version', 2.0);
INSERT INTO events VALUES (1, 'a6d53e476d84a3e699408bc47fe4534f4b3af4956bb176011e22314fad7929ae', 'delivered', 'card.updated', 1790845200038, '{"webhook-id":"delivered","webhook-timestamp":"1790845200","x-shop":"é"}', 'replay', 108, 'd9a981af95d8b271a53fa0209d2b3c53', 0, 'c1', 1, 0, 'waiting', 0, '[{"at":"2026-10-01T09:00:00.039Z","detail":null,"ms":8,"ok":true,"status":200}]', 1790853600168, NULL);
INSERT INTO events VALUES (2, '5117e7465f1cde844b7a6268abe922e3fe2c1cf1d1c1a76d8dc67be6663fc88b', 'stale', 'card.updated', 1790845200065, '{"webhook-id":"stale","webhook-timestamp":"1790845200"}', 'delivery', 107, 'd20021310636365d89ab00acdc1cb9c1', 1, 'c1', 1, 0, 'waiting', 1, '[{"at":"2026-10-01T09:00:00.066Z","detail":null,"ms":9,"ok":true,"status":200}]', NULL, 1790845200075);
INSERT INTO events VALUES (3, 'e00ea5702a99fca8c6dd4576c958ab4d82a82c4b661ff3e948f06ffd97aa2113', 'erased', 'card.updated', 1790845200089, '{}', 'delivery', 107, '4c5bf33d4a87ddd6eec524ad29932c8d', 0, NULL, 0, 0, 'delivered', 1, '[{"at":"2026-10-01T09:00:00.090Z","detail":null,"ms":4,"ok":true,"status":200}]', NULL, 1790845200094);
INSERT INTO events VALUES (4, '86d57415eb7e94e74d764b417b3580c7dd64dfa59f6c628b3a8cb1690c2a9234', 'dead', 'card.updated', 1790845200105, '{"webhook-id":"dead","webhook-timestamp":"1790845200"}', 'delivery', 107, '967ecc20a914aabef9fd0a827369c8c4', 0, 'c3', 1, 0, 'dead', 2, '[{"at":"2026-10-01T09:00:00.106Z","detail":null,"ms":3,"ok":false,"status":500},{"at":"2026-10-01T09:00:00.110Z","detail":null,"ms":8,"ok":false,"status":500}]', NULL, 1790845200118);
INSERT INTO events VALUES (5, '27914853188a41ab59bd1824cb606d96bed779ec85f5b8c39728827fd19ec7a8', 'fed', 'card.created', 1790849400044, '{"content-type":"application/json"}', 'feed', 70, '7e9dc88a8ac440002eb5e81a7b05f3da', 0, '', 1, 0, 'delivered', 1, '[{"at":"2026-10-01T10:10:00.044Z","detail":null,"ms":9,"ok":true,"status":200}]', NULL, 1790849400053);
INSERT INTO events VALUES (6, 'd018b7406741cbe864e5833ad244cd343c26a8351afbd728f4dead5d853289c3', 'c4 first', 'card.updated', 1790853600031, '{"webhook-id":"c4 first","webhook-timestamp":"1790853600"}', 'delivery', 108, 'a84abcffdaf2963467129502a5291591', 0, 'c4', 1, 0, 'waiting', 1, '[{"at":"2026-10-01T11:20:00.032Z","detail":null,"ms":55,"ok":false,"status":429}]', 1790857200087, NULL);
INSERT INTO events VALUES (7, '64d1417c311d477667404c54228ed34ae74f244f63db9b574cec26522635c95c', 'c5 first', 'card.updated', 1790853600044, '{}', 'delivery', 108, '29f6b253e2c4a272152e6b2feed37705', 0, NULL, 0, 0, 'waiting', 1, '[{"at":"2026-10-01T11:20:00.045Z","detail":null,"ms":49,"ok":false,"status":429}]', 1790857200094, NULL);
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
INSERT INTO objects VALUES ('9851b33b265458f305294581a37384b3', 1790842200000, 20, 1790853600045);
INSERT INTO objects VALUES ('["card","c1"]', 1790841900000, 10, 1790845200038);
INSERT INTO objects VALUES ('["card","c2"]', 1790841660000, 2, 1790845200089);
INSERT INTO objects VALUES ('["card","c3"]', 1790841720000, 3, 1790845200106);
INSERT INTO objects VALUES ('["card","c4"]', 1790842260000, 21, 1790853600103);
INSERT INTO objects VALUES ('["card","c6"]', 1790842200000, 20, 1790853600050);
INSERT INTO objects VALUES ('["card","c7"]', 1790842200000, 20, 1790853600059);
INSERT INTO objects VALUES ('["card","c8"]', 1790842200000, 20, 1790853600064);
INSERT INTO bodies VALUES (32, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30353A30305A222C2273657175656E6365223A31302C226F626A656374223A7B2274797065223A2263617264222C226964223A226331227D7D');
INSERT INTO bodies VALUES (64, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30343A30305A222C2273657175656E6365223A392C226F626A656374223A7B2274797065223A2263617264222C226964223A226331227D7D');
INSERT INTO bodies VALUES (128, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30323A30305A222C2273657175656E6365223A332C226F626A656374223A7B2274797065223A2263617264222C226964223A226333227D7D');
INSERT INTO bodies VALUES (160, X'7B226964223A22666564222C2274797065223A22636172642E63726561746564222C22637265617465645F6174223A22323032362D31302D30315430393A33303A30305A227D');
INSERT INTO bodies VALUES (192, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31303A30305A222C2273657175656E6365223A32302C226F626A656374223A7B2274797065223A2263617264222C226964223A226334227D7D');
INSERT INTO bodies VALUES (256, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31303A30305A222C2273657175656E6365223A32302C226F626A656374223A7B2274797065223A2263617264222C226964223A226336227D7D');
INSERT INTO bodies VALUES (288, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31303A30305A222C2273657175656E6365223A32302C226F626A656374223A7B2274797065223A2263617264222C226964223A226337227D7D');
INSERT INTO bodies VALUES (320, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31303A30305A222C2273657175656E6365223A32302C226F626A656374223A7B2274797065223A2263617264222C226964223A226338227D7D');
INSERT INTO bodies VALUES (352, X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31313A30305A222C2273657175656E6365223A32312C226F626A656374223A7B2274797065223A2263617264222C226964223A226334227D7D');
INSERT INTO bodies VALUES (384, CAST(replace(hex(zeroblob(524288)), '0', 'x') AS BLOB));
INSERT INTO bodies VALUES (385, X'2C20616E64207468652072657374');
INSERT INTO log VALUES (13, 'bfc85905da536b5b0337398e528ef88cd5eaacfe4601dc52878ac4af250a57e5', NULL, 'c4 third', 'card.updated', 1790853662325, 13, 'delivery', 108, 'fe828d62df9d744986dc7f7fc4c48746', 0, '{"default":80060481548}', '7cb5fa6cb86459beed6b1c31cf52f93b', 1790842320000, 22, 1, '{"webhook-id":"c4 third","webhook-timestamp":"1790853662"}', X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A31323A30305A222C2273657175656E6365223A32322C226F626A656374223A7B2274797065223A2263617264222C226964223A226334227D7D');
INSERT INTO log VALUES (14, '08836aac3fed7e94145d82f0dd8e37ab598f06386e77bb0dc7b9b10c25a9301b', NULL, 'c6 stale', 'card.updated', 1790853662332, 13, 'delivery', 108, '8de67e96be7f2cdd0b14dbf25c7e388f', 1, '{"default":120625173453356}', NULL, NULL, NULL, 1, '{"webhook-id":"c6 stale","webhook-timestamp":"1790853662"}', X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30393A30305A222C2273657175656E6365223A31392C226F626A656374223A7B2274797065223A2263617264222C226964223A226336227D7D');
INSERT INTO journal VALUES (0, 0, '{"opened_at":0,"batches":[],"finished":[]}', '{"head":12,"head_at":1790853600147,"first_of_hour":0,"accepted":0,"accepted_at":1790853600147,"counts":{"waiting":9,"delivered":2,"dead":1},"skipped":0,"discarded":0,"tracks":{"default":{"cursor":12,"open":[],"last":0,"blocked_through":0,"probed_through":0,"counts":{"waiting":9,"delivered":2,"dead":1},"discarded":0,"attempts":{"delivered":0,"failed":0,"throttled":0,"timeout":0},"paused":false,"pace":{"failed":[6,7,8,9,10],"last_failure":null,"unreached":0,"holds":0,"probe_at":0,"asked_until":1790857200097,"successes":null,"next_call_at":0.0}}},"pruned_through":0,"release_1_through":12,"upgrading":null}');
INSERT INTO journal VALUES (1, 1790853662321, '{"opened_at":1790853662318,"batches":[],"finished":[4,7]}', '{"head":12,"head_at":1790853600147,"first_of_hour":0,"accepted":0,"accepted_at":1790853600147,"counts":{"waiting":8,"delivered":2,"dead":0},"skipped":0,"discarded":2,"tracks":{"default":{"cursor":12,"open":[],"last":0,"blocked_through":0,"probed_through":0,"counts":{"waiting":8,"delivered":2,"dead":0},"discarded":2,"attempts":{"delivered":0,"failed":0,"throttled":0,"timeout":0},"paused":false,"pace":{"failed":[6,7,8,9,10],"last_failure":null,"unreached":0,"holds":0,"probe_at":0,"asked_until":1790857200097,"successes":null,"next_call_at":0.0}}},"pruned_through":0,"release_1_through":12,"upgrading":null}');
INSERT INTO exceptions VALUES (1, 'default', 'waiting', 1790853600168, 229755815861723, 0, 1, 1790853600168, NULL, 0, '[]');
INSERT INTO exceptions VALUES (2, 'default', 'waiting', 1790853662310, 229755815861723, 1, 1, 1790853662310, '5117e7465f1cde844b7a6268abe922e3fe2c1cf1d1c1a76d8dc67be6663fc88b-85ee175a58aa5074fdc3240fbf3e796f', 0, '[]');
INSERT INTO exceptions VALUES (4, 'default', 'discarded', 1790853662318, 136462248908736, 0, 0, NULL, NULL, 2, '[]');
INSERT INTO exceptions VALUES (6, 'default', 'waiting', 1790857200087, 80060481548, 0, 0, NULL, NULL, 1, '[]');
INSERT INTO exceptions VALUES (7, 'default', 'discarded', 1790853662321, 229519804785110, 0, 0, NULL, NULL, 1, '[]');
INSERT INTO exceptions VALUES (8, 'default', 'waiting', 1790857200095, 120625173453356, 0, 0, NULL, NULL, 1, '[]');
INSERT INTO exceptions VALUES (9, 'default', 'waiting', 1790857200096, 266688931917707, 0, 0, NULL, NULL, 1, '[]');
INSERT INTO exceptions VALUES (10, 'default', 'waiting', 1790857200097, 139460410309522, 0, 0, NULL, NULL, 1, '[]');
INSERT INTO exceptions VALUES (11, 'default', 'waiting', 1790853600103, 80060481548, 1, 0, NULL, NULL, 0, '[]');
INSERT INTO exceptions VALUES (12, 'default', 'waiting', 1790853600150, 250348346448124, 0, 0, NULL, NULL, 0, '[]');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('events', 12);
CREATE INDEX events_due ON events (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX events_kept ON events (linked, settled_at) WHERE state = 'delivered' AND has_body;
CREATE INDEX events_bare ON events (received_at) WHERE NOT has_body;
CREATE INDEX events_received ON events (received_at);
CREATE INDEX events_state ON events (state);
CREATE INDEX events_type ON events (type);
CREATE INDEX events_id ON events (id);
CREATE INDEX events_lane ON events (lane) WHERE state = 'waiting' AND lane IS NOT NULL;
CREATE INDEX objects_seen ON objects (seen_at);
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
