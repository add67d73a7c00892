// A ledger as SQL that makes it again.

import assert from "node:assert/strict";

export async function dump(worker, ledger) {
  const query = (statement) => worker.sql(ledger, statement);
  const objects = await query(
    "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT GLOB '_[c_]*'",
  );
  const tables = objects.filter(({ type }) => type === "table");
  const statements = tables.filter(({ name }) => name !== "sqlite_sequence").map(({ sql }) => sql);
  // Inserting events writes to `sqlite_sequence`, so that table comes last.
  const isSequence = ({ name }) => Number(name === "sqlite_sequence");
  for (const { name } of tables.toSorted((a, b) => isSequence(a) - isSequence(b))) {
    const columns = await query(`SELECT name FROM pragma_table_info('${name}')`);
    const values = columns.map((column) => `quote(${column.name})`).join(" || ', ' || ");
    if (name === "sqlite_sequence") statements.push(`DELETE FROM ${name}`);
    for (const { row } of await query(`SELECT ${values} AS row FROM ${name}`)) {
      statements.push(`INSERT INTO ${name} VALUES (${shortened(row)})`);
    }
  }
  statements.push(...objects.filter(({ type }) => type !== "table").map(({ sql }) => sql));
  return `${statements.join(";\n")};\n`;
}

/** A statement may be 100 KB, so a long run of "x" is written as an expression. */
function shortened(row) {
  return row.replace(/X'([\dA-F]{2000,})'/, (_, hex) => {
    assert.equal(hex, "7878".repeat(hex.length / 4));
    return `CAST(replace(hex(zeroblob(${hex.length / 4})), '0', 'x') AS BLOB)`;
  });
}
