// Node 20 keeps compiled code for scripts only, so this makes each of esbuild's chunks a function in one script.
// An export is read once, when its chunk has run, so no module may assign to one later.
import { basename } from 'node:path';

const IMPORT = /^import (?:(\w+)(?:, )?)?(?:\* as (\w+)|(\{[^}]*\}))?(?: from )?("[^"]+");$/gm;
const EXPORT = /^export (\{[^}]*\});$/m;

function asFunction(text) {
  const imports = new Set();
  const body = text
    .replace(IMPORT, (_, byDefault, namespace, named, from) => {
      imports.add(from);
      const bindings = [byDefault && `{ default: ${byDefault} }`, namespace, named?.replaceAll(' as ', ': ')];
      const declarations = bindings.filter(Boolean).map((binding) => `const ${binding} = $evaluate(${from});`);
      return declarations.join('\n') || `$evaluate(${from});`;
    })
    .replace(EXPORT, (_, named) => `return ${named.replace(/([\w$]+) as ([\w$]+)/g, '$2: $1')};`)
    .replace(/\bimport\((?=")/g, '$$import(')
    .replaceAll('import.meta.url', '$$url');
  return `{ imports: [${[...imports].join(', ')}], run() {\n${body}} }`;
}

/** The script is all ASCII, which V8 holds in half the memory and Node need not decode. See loader.cjs for its use. */
export function linkChunks(files) {
  const chunks = files.map(({ path, text }) => `"./${basename(path)}": ${asFunction(text)},\n`);
  return `"use strict";\n($evaluate, $import, $url, require) => ({\n${chunks.join('')}});\n`.replace(
    /[\u0080-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
