// What may be written at the cursor of a crawl file, by its JSON Schema. The text before the cursor
// is seldom valid yet, so only its keys, indentation and brackets are read.

const TOKEN = new RegExp(
  [
    /(?<comment>(?<!\S)#.*)/,
    /(?<key>"[^"\n]*"(?=\s*:)|[\w$-]+(?=:(?:\s|$)))\s*:/,
    /(?<![^\s{[,:])(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')|\$\{[^}\n]*\}/,
    /(?<mark>[{}[\],\n])/,
    /(?<dash>- )/,
    /[^\s{}[\],]+/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

// The keys that lead to the end of `text`, and whether a value is due there rather than a key.
function placeAfter(text) {
  // Each open key has its column, or in brackets the depth of those.
  let open = [];
  const brackets = [];
  let lineStart = 0;
  let last = "\n";
  const closeFrom = (column) => (open = open.filter((own) => own.column < column));
  for (const found of text.matchAll(TOKEN)) {
    const { comment, key, mark, dash } = found.groups;
    if (comment || dash) continue;
    if (key && (brackets.length || last === "\n")) {
      if (!brackets.length) closeFrom(found.index - lineStart);
      open.push({ name: key.replaceAll('"', ""), column: found.index - lineStart });
      last = "key";
    } else if (mark === "\n") {
      lineStart = found.index + 1;
      if (!brackets.length) last = mark;
    } else if ((mark === "{" || mark === "[") && (last !== "value" || brackets.length)) {
      brackets.push(open.length);
      last = mark;
    } else if (mark && brackets.length) {
      open.length = Math.min(open.length, mark === "," ? brackets.at(-1) : brackets.pop());
      last = mark === "," ? mark : "value";
    } else last = "value";
  }
  if (last === "\n") closeFrom(text.length - lineStart);
  const isInComment = /(?<!\S)#.*$/.test(text.slice(lineStart).replace(/"[^"]*"|'[^']*'/g, ""));
  return { path: open.map((own) => own.name), due: isInComment ? "value" : last };
}

// A schema and all that it may stand for. A list stands for its entries.
function forms(schema, root) {
  if (!schema) return [];
  const target = schema.$ref && root.$defs[schema.$ref.split("/").at(-1)];
  const inner = [target, schema.items, ...(schema.anyOf ?? [])];
  return [schema, ...inner.flatMap((own) => forms(own, root))];
}

function formsAt(root, path) {
  let current = [root];
  for (const name of path) {
    const under = (own) => own.properties?.[name.toLowerCase()] ?? own.additionalProperties;
    current = current.flatMap((own) => forms(under(own), root));
  }
  return current;
}

// The word that has been `typed` so far, and the `options` that begin with it.
export function completionsAt(schema, before) {
  const [whole, quote, typed] = before.slice(-80).match(/("?)(\w*)$/);
  const { path, due } = placeAfter(before.slice(0, before.length - whole.length));
  const options = new Map();
  for (const form of due === "value" ? [] : formsAt(schema, path)) {
    if (due === "key") {
      const words = form.enum ?? (form.type === "boolean" ? ["true", "false"] : []);
      for (const name of words) options.set(name, { name, about: "", written: name + quote });
      continue;
    }
    for (const [name, { description }] of Object.entries(form.properties ?? {})) {
      if (description) options.set(name, { name, about: description, written: `${name}${quote}: ` });
    }
  }
  const fits = ({ name, written }) =>
    name.toLowerCase().startsWith(typed.toLowerCase()) && written !== typed;
  return { typed, options: [...options.values()].filter(fits) };
}
