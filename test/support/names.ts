import { nameIn, PUBLIC_SCHEMA } from '../../src/core/names.js';

export const inPublic = (name: string) => nameIn(PUBLIC_SCHEMA, name);
