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
INSERT INTO meta VALUES ('health', '{"since":1790853660680,"written_at":1790853662230,"traffic":{"successes":{},"refusals":{"signature_mismatch":3},"answered_at":null,"stored_at":null,"previous_secret_at":null,"rejected":{"times":[],"reason":""},"unstored":{"times":[],"reason":""},"tenants":{"north":{"rejected":{"times":[],"reason":""},"answered_at":1790853661187},"south":{"rejected":{"times":[1790853661194,1790853661196,1790853661243],"reason":"signature_mismatch"},"answered_at":1790853660714}}},"ration_used_until":1790853900898,"alerts":{"known":[{"source":"shops","code":"dead_events","destination":null,"since":"2026-10-01T11:21:00.952Z","is_firing":true,"resolves_from":0},{"source":"shops","code":"rejecting","destination":null,"since":"2026-10-01T11:21:01.194Z","is_firing":true,"resolves_from":0}],"queue":[{"text":"hooksill: `shops` has a problem: deliveries to the tenant `south` are being refused, the last with `signature_mismatch`.\nFix: check that the sender and this source have the same secret; `hooksill status shops` explains recent rejections.","source":"shops","code":"rejecting","state":"firing"}],"failures":1,"retry_at":1790853664230,"error":"ALERT_URL answered 500"}}');
INSERT INTO meta VALUES ('notes', '{"source":"shops","paused":false,"previous_secret_at":null,"is_listed":true,"retention":{"dedupe_days":35,"keep_days":14},"cron_at":0,"feed":{"checkpoint":1790853660671,"due_at":0,"result":null,"pass":null,"is_bypassed":false}}');
INSERT INTO meta VALUES ('version', 2.0);
INSERT INTO log VALUES (1, '23f00d097baa721cf9d7ad7121db0d1952517e0450fefa89fe28374ff5a54d2e', 'north', 'shared id', 'card.updated', 1790853660664, 1, 'delivery', 108, 'c1559bc7d9f514c46556e5ea4f916ee6', 0, '{"archive":null,"billing":19500707220340,"search":null}', '1c73b2aeb15b3ca99ba60945d33172ea', 1790841900000, 10, 1, '{"webhook-id":"shared id","webhook-timestamp":"1790853660","x-shop":"é"}', X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30353A30305A222C2273657175656E6365223A31302C226F626A656374223A7B2274797065223A2263617264222C226964223A226331227D7D');
INSERT INTO log VALUES (2, '2834ffc6684ffd9e6adc708cb1d130c999957233f13b2db78bab93aae42b0ba7', 'south', 'shared id', 'card.updated', 1790853660707, 1, 'delivery', 107, 'cfd87fa7cbcf1712e24951db5f87474a', 0, '{"archive":null,"billing":15602570259529,"search":null}', 'e2e387f09b7796aa747e146e101c78fe', 1790841840000, 9, 1, '{"webhook-id":"shared id","webhook-timestamp":"1790853660"}', X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30343A30305A222C2273657175656E6365223A392C226F626A656374223A7B2274797065223A2263617264222C226964223A226331227D7D');
INSERT INTO log VALUES (3, '09c2ec323622bca6eabd888284d6977501652a8a4623fca7524c537f5ce14b8a', 'north', 'stale', 'card.updated', 1790853660734, 1, 'delivery', 107, '3887b6a14a060ad5dfc7249b1da4fcdc', 1, '{"archive":null,"billing":19500707220340,"search":null}', NULL, NULL, NULL, 1, '{"webhook-id":"stale","webhook-timestamp":"1790853660","x-shop":"é"}', X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30343A30305A222C2273657175656E6365223A392C226F626A656374223A7B2274797065223A2263617264222C226964223A226331227D7D');
INSERT INTO log VALUES (4, '6edcd9be39a9df30a28a52e566f69c93b6596a6e91e2086a4663677728598e13', 'north', 'erased', 'card.updated', 1790853660755, 1, 'delivery', 107, '575d35917acb36f7554a2bd0684e3a04', 0, '{"archive":null,"billing":273491340067796,"search":null}', '9de02cbeaf1b212c3c8c439a8a3b5da7', 1790841660000, 2, 0, '{}', NULL);
INSERT INTO log VALUES (5, 'd8a61e6397bbf49b291eca499a715d711b238d08ae96a732555d1afaa0772b0f', 'north', 'binary', NULL, 1790853660773, 1, 'delivery', 3, 'dde6a6a99df87be0b261ceff230e6b62', 0, '{"archive":null}', NULL, NULL, NULL, 1, '{"webhook-id":"binary","webhook-timestamp":"1790853660","x-shop":"�"}', X'FF00FE');
INSERT INTO log VALUES (6, 'e147b1b9590f781bbb19f9a5100b1742d5c04e2ffb7068bef55996e0501ed967', 'north', 'linked', NULL, 1790853660807, 1, 'delivery', 130000, 'd776abe5f8b25eb6bc16c35dfa4d3356', 0, '{"archive":null}', NULL, NULL, NULL, 1, '{"webhook-id":"linked","webhook-timestamp":"1790853660","x-shop":"é"}', CAST(replace(hex(zeroblob(65000)), '0', 'x') AS BLOB));
INSERT INTO log VALUES (7, '7efc326e3722f4ca7b8d869e9d42592c19a1b234ca6b636610dba2dbf0bebe51', 'north', 'large', NULL, 1790853660869, 1, 'delivery', 1048590, '810f11a3c5fa3a7460a6dd7dc73428ad', 0, '{"archive":null}', NULL, NULL, NULL, 1, '{"webhook-id":"large","webhook-timestamp":"1790853660","x-shop":"é"}', NULL);
INSERT INTO log VALUES (8, 'c603805facd643710df1ecc62f8e8a3b42cc8c3ffc651cf7c945a0b6cf306401', 'north', 'dead', 'card.created', 1790853660937, 1, 'delivery', 107, '2a175ded69940083d6b92e5a5fb56fa8', 0, '{"archive":null,"billing":203684569499488}', 'a05a3ebbc29558049ad8f468306baae2', 1790841720000, 3, 1, '{"webhook-id":"dead","webhook-timestamp":"1790853660","x-shop":"é"}', X'7B2274797065223A22636172642E63726561746564222C22637265617465645F6174223A22323032362D31302D30315430383A30323A30305A222C2273657175656E6365223A332C226F626A656374223A7B2274797065223A2263617264222C226964223A226333227D7D');
INSERT INTO log VALUES (9, '18f842a3e2e665e9f0ec7eecaba03f18a760c49775ecdf33f01f5fd01fd946f2', 'north', 'discarded', 'card.created', 1790853660951, 1, 'delivery', 107, 'cf8ce3bc223451166aab533290ea579b', 0, '{"archive":null,"billing":136881215873803}', '119543c290eb36e051360105dc60fbfa', 1790841720000, 3, 1, '{"webhook-id":"discarded","webhook-timestamp":"1790853660","x-shop":"é"}', X'7B2274797065223A22636172642E63726561746564222C22637265617465645F6174223A22323032362D31302D30315430383A30323A30305A222C2273657175656E6365223A332C226F626A656374223A7B2274797065223A2263617264222C226964223A226334227D7D');
INSERT INTO log VALUES (10, 'fe07138bf66dc9f702d96e0bff3bcc433f4bf883a9ba87c1980323a7771f1f9d', 'north', 'retried', 'card.updated', 1790853660997, 1, 'delivery', 107, 'e4ece2bc3d3170fad8cf5027fdcd68a6', 0, '{"archive":null,"billing":110329099796306,"search":null}', '473b793920687f8e316b03af0111d421', 1790841720000, 3, 1, '{"webhook-id":"retried","webhook-timestamp":"1790853660","x-shop":"é"}', X'7B2274797065223A22636172642E75706461746564222C22637265617465645F6174223A22323032362D31302D30315430383A30323A30305A222C2273657175656E6365223A332C226F626A656374223A7B2274797065223A2263617264222C226964223A226335227D7D');
INSERT INTO log VALUES (11, '4efe1430f72e6732aa44aca7061227a9f8cd8b6c5fa6eb50c79f571e3d259ca1', 'north', 'behind the replay', 'card.closed', 1790853661186, 1, 'delivery', 107, '0743114dece3c9cfed0182d1a9417913', 0, '{"archive":null,"billing":19500707220340}', '1c73b2aeb15b3ca99ba60945d33172ea', 1790841960000, 11, 1, '{"webhook-id":"behind the replay","webhook-timestamp":"1790853661","x-shop":"é"}', X'7B2274797065223A22636172642E636C6F736564222C22637265617465645F6174223A22323032362D31302D30315430383A30363A30305A222C2273657175656E6365223A31312C226F626A656374223A7B2274797065223A2263617264222C226964223A226331227D7D');
INSERT INTO journal VALUES (1, 1790853661249, '{"opened_at":1790853660740,"batches":[[{"destination":"archive","at":"2026-10-01T11:21:00.683Z","ok":true,"status":null,"ms":15,"detail":null},[1]],[{"destination":"billing","at":"2026-10-01T11:21:00.683Z","ok":true,"status":200,"ms":30,"detail":null},[1]],[{"destination":"search","at":"2026-10-01T11:21:00.684Z","ok":true,"status":200,"ms":29,"detail":null},[1]],[{"destination":"billing","at":"2026-10-01T11:21:00.715Z","ok":true,"status":200,"ms":39,"detail":null},[2]],[{"destination":"search","at":"2026-10-01T11:21:00.715Z","ok":true,"status":200,"ms":39,"detail":null},[2]],[{"destination":"search","at":"2026-10-01T11:21:00.741Z","ok":true,"status":200,"ms":15,"detail":null},[3]],[{"destination":"billing","at":"2026-10-01T11:21:00.742Z","ok":true,"status":200,"ms":16,"detail":null},[3]],[{"destination":"billing","at":"2026-10-01T11:21:00.764Z","ok":true,"status":200,"ms":15,"detail":null},[4]],[{"destination":"search","at":"2026-10-01T11:21:00.764Z","ok":true,"status":200,"ms":16,"detail":null},[4]],[{"destination":"archive","at":"2026-10-01T11:21:00.810Z","ok":true,"status":null,"ms":4,"detail":null},[2,3,4,5]],[{"destination":"archive","at":"2026-10-01T11:21:00.916Z","ok":true,"status":null,"ms":2,"detail":null},[6,7]],[{"destination":"archive","at":"2026-10-01T11:21:01.021Z","ok":true,"status":null,"ms":10,"detail":null},[8,10]],[{"destination":"billing","at":"2026-10-01T11:21:01.003Z","ok":true,"status":200,"ms":31,"detail":null},[10]],[{"destination":"archive","at":"2026-10-01T11:21:01.240Z","ok":true,"status":null,"ms":3,"detail":null},[11]]],"finished":[1,2,3,4,5,6,7,4,9,2]}', '{"head":11,"head_at":1790853661186,"first_of_hour":1,"accepted":11,"accepted_at":1790853661186,"counts":{"waiting":3,"delivered":6,"dead":1},"skipped":0,"discarded":1,"tracks":{"archive":{"cursor":11,"open":[],"last":11,"blocked_through":0,"probed_through":0,"counts":{"waiting":0,"delivered":10,"dead":0},"discarded":1,"attempts":{"delivered":11,"failed":0,"throttled":0,"timeout":0},"paused":false,"pace":{"failed":[],"last_failure":null,"unreached":0,"holds":0,"probe_at":0,"asked_until":0,"successes":null,"next_call_at":0.0}},"billing":{"cursor":10,"open":[],"last":11,"blocked_through":0,"probed_through":0,"counts":{"waiting":2,"delivered":4,"dead":1},"discarded":1,"attempts":{"delivered":5,"failed":2,"throttled":0,"timeout":0},"paused":true,"pace":{"failed":[],"last_failure":null,"unreached":0,"holds":0,"probe_at":0,"asked_until":0,"successes":null,"next_call_at":0.0}},"search":{"cursor":10,"open":[],"last":10,"blocked_through":0,"probed_through":0,"counts":{"waiting":1,"delivered":4,"dead":0},"discarded":0,"attempts":{"delivered":4,"failed":1,"throttled":0,"timeout":0},"paused":false,"pace":{"failed":[10],"last_failure":"it answered 500","unreached":0,"holds":0,"probe_at":0,"asked_until":0,"successes":null,"next_call_at":0.0}}},"pruned_through":0,"release_1_through":0,"upgrading":null}');
INSERT INTO exceptions VALUES (1, 'billing', 'waiting', 1790853661173, 19500707220340, 0, 1, 1790853661173, '23f00d097baa721cf9d7ad7121db0d1952517e0450fefa89fe28374ff5a54d2e-1fb61f2fbd2ee9f5121291cc342f3a31', 0, '[]');
INSERT INTO exceptions VALUES (2, 'archive', 'delivered', 1790853661138, NULL, 0, 1, 1790853661054, '2834ffc6684ffd9e6adc708cb1d130c999957233f13b2db78bab93aae42b0ba7-1601cfc6a89340e2b4776a6a8ca60877', 1, '[{"destination":"archive","at":"2026-10-01T11:21:01.136Z","ok":true,"status":null,"ms":2,"detail":null}]');
INSERT INTO exceptions VALUES (8, 'billing', 'dead', 1790853660949, 203684569499488, 0, 0, NULL, NULL, 1, '[{"destination":"billing","at":"2026-10-01T11:21:00.938Z","ok":false,"status":500,"ms":11,"detail":null}]');
INSERT INTO exceptions VALUES (9, 'archive', 'discarded', 1790853660989, NULL, 0, 0, NULL, NULL, 0, '[]');
INSERT INTO exceptions VALUES (9, 'billing', 'discarded', 1790853660989, 136881215873803, 0, 0, NULL, NULL, 1, '[{"destination":"billing","at":"2026-10-01T11:21:00.954Z","ok":false,"status":500,"ms":11,"detail":null}]');
INSERT INTO exceptions VALUES (10, 'search', 'waiting', 1790857449471, NULL, 0, 0, NULL, NULL, 1, '[{"destination":"search","at":"2026-10-01T11:21:01.004Z","ok":false,"status":500,"ms":30,"detail":null}]');
INSERT INTO links VALUES (6, 1790853660915);
INSERT INTO links VALUES (7, 1790853660915);
INSERT INTO bodies VALUES (224, CAST(replace(hex(zeroblob(524288)), '0', 'x') AS BLOB));
INSERT INTO bodies VALUES (225, X'2C20616E64207468652072657374');
INSERT INTO rejections VALUES (1, 1790853661200, '{"at":"2026-10-01T11:21:01.194Z","tenant":"south","code":"signature_mismatch","message":"no signature matches: tried 1 signature with 2 secrets over a body of 15 bytes","bytes":15,"causes":[{"code":"unexplained","proven":false,"message":"None of 127 repaired versions verifies. A wrong secret and a changed body look alike, so this cannot tell which it is. The search stopped at its limit, before trying everything.","fix":"Copy the secret again for this very endpoint (test and live ones differ), and verify the body''s raw bytes."}]}');
INSERT INTO rejections VALUES (2, 1790853662199, '{"at":"2026-10-01T11:21:01.243Z","tenant":"south","code":"signature_mismatch","message":"no signature matches: tried 1 signature with 2 secrets over a body of 15 bytes","bytes":15,"causes":[{"code":"unexplained","proven":false,"message":"None of 127 repaired versions verifies. A wrong secret and a changed body look alike, so this cannot tell which it is. The search stopped at its limit, before trying everything.","fix":"Copy the secret again for this very endpoint (test and live ones differ), and verify the body''s raw bytes."}]}');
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
