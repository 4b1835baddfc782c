// A star schema that is unlike TPC-H: text keys, Zipf skew, NULLs, and facts in order of time.
import { below, type Dataset, type Indexes, syntheticDataset, uniform, zipf } from '../harness/dataset.js';

export const COUNTRIES = 60;
export const CATEGORIES = 200;
export const BRANDS = 1500;
export const CITIES = 300;
export const ACTIONS = 40;
const STORES = 2000;

const textKey = (prefix: string, number: string): string => `'${prefix}-' || md5((${number})::TEXT)[:12]`;

export function shop(scale: number): Dataset {
  const scaled = (rows: number): number => Math.ceil(rows * scale);
  const [shoppers, products, sales] = [scaled(200_000), scaled(50_000), scaled(4e6)];
  return syntheticDataset('shop', {
    shoppers: {
      rows: shoppers,
      columns: {
        shopper: ['TEXT', textKey('u', 'i')],
        country: ['TEXT', `'country ' || ${zipf(COUNTRIES, 'country')}`],
        age: ['INT', `18 + ${below(60, 'age')}`],
      },
    },
    products: {
      rows: products,
      columns: {
        sku: ['TEXT', textKey('sku', 'i')],
        category: ['TEXT', `'category ' || ${below(CATEGORIES, 'category')}`],
        brand: ['TEXT', `'brand ' || ${zipf(BRANDS, 'brand')}`],
      },
    },
    stores: {
      rows: STORES,
      columns: { store: ['TEXT', textKey('s', 'i')], city: ['TEXT', `'city ' || ${below(CITIES, 'city')}`] },
    },
    sales: {
      rows: sales,
      columns: {
        sold_on: ['DATE', `DATE '2023-01-01' + (i * 730 // ${sales})::INT`],
        shopper: ['TEXT', `CASE WHEN ${uniform('guest')} > 0.1 THEN ${textKey('u', zipf(shoppers, 'shopper'))} END`],
        sku: ['TEXT', textKey('sku', zipf(products, 'sku'))],
        store: ['TEXT', textKey('s', zipf(STORES, 'store'))],
        units: ['INT', `1 + ${zipf(20, 'units')}`],
        amount: ['DECIMAL(12,2)', `${below(50_000, 'amount')} / 100`],
      },
    },
  });
}

export const SHOP_INDEXES: Indexes = {
  shoppers: ['country', 'age'],
  products: ['category', 'brand'],
  sales: ['sold_on', 'shopper', 'sku', 'store'],
};

/** What users did: a few actions are common and most are rare. */
export function activity(scale: number): Dataset {
  return syntheticDataset('activity', {
    activity: {
      rows: Math.ceil(6e6 * scale),
      columns: {
        user_id: ['INT', below(Math.ceil(500_000 * scale), 'user')],
        action: ['TEXT', `'action ' || ${zipf(ACTIONS, 'action')}`],
        day: ['DATE', `DATE '2024-01-01' + ${below(365, 'day')}::INT`],
      },
    },
  });
}

export const ACTIVITY_INDEXES: Indexes = { activity: ['user_id', 'action', 'day'] };
