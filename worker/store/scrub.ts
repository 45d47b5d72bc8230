import { Texts } from './texts.ts';

/** A Durable Object has 30 seconds to wake, and a larger one might need more. */
const MOST_BYTES = 64 * 1024 * 1024;
const ROW_BYTES = 1024 * 1024;

/**
 * SQLite leaves a replaced text in its file, and a Durable Object may not VACUUM. So this moves the texts to new pages,
 * and fills the free ones with zeros. Each step is committed, since SQLite does not write a page that it has just freed.
 */
export async function scrub(storage: DurableObjectStorage): Promise<void> {
  const { sql } = storage;
  sql.exec('DROP TABLE IF EXISTS zeros');
  const size = sql.databaseSize;
  if (size > MOST_BYTES) return;
  await storage.sync();
  storage.transactionSync(() => {
    sql.exec(`ALTER TABLE texts RENAME TO old; ${Texts.TABLE} INSERT INTO texts SELECT * FROM old;`);
    sql.exec('CREATE TABLE zeros (bytes BLOB); DROP TABLE old;');
  });
  await storage.sync();
  // Nothing tells how many pages are free.
  for (let left = 3 * size; left > 0; left -= ROW_BYTES)
    sql.exec('INSERT INTO zeros VALUES (zeroblob(?))', Math.min(left, ROW_BYTES));
  await storage.sync();
  sql.exec('DROP TABLE zeros');
}
