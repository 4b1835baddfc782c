import { index, integer, numeric, pgTable, primaryKey, serial, text, timestamp, uuid } from 'drizzle-orm/pg-core';

export const users = pgTable(
  'users',
  {
    id: serial().primaryKey(),
    name: text().notNull(),
    token: uuid().defaultRandom(),
    joined: timestamp({ withTimezone: true }).defaultNow(),
  },
  (table) => [index('users_name').on(table.name)],
);

export const sales = pgTable(
  'sales',
  { shop: integer().notNull(), item: integer().notNull(), total: numeric({ precision: 9, scale: 2 }) },
  (table) => [primaryKey({ columns: [table.shop, table.item] })],
);
