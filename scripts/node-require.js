// Part of the bundle, so packages are resolved from where it is installed. See build.js.
export const nodeRequire = process.getBuiltinModule('node:module').createRequire(import.meta.url);
