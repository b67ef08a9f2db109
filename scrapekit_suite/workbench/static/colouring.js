// Light colouring, a line at a time. Each named group is a class in editor.css.

import { make } from "./dom.js";

const LONGEST_COLOURED = 1000;
const QUOTED = /"(?:[^"\\]|\\.)*"|'[^']*'/.source;
const words = (list) => new RegExp(`\\b(?:${list.replaceAll(" ", "|")})\\b`);

function grammar(kinds) {
  const groups = Object.entries(kinds).map(([kind, pattern]) => `(?<${kind}>${pattern.source})`);
  return new RegExp(groups.join("|"), "g");
}

const string = new RegExp(QUOTED);
const number = /(?<=^|[\s[(,])(?:-?\d+(?:\.\d+)?|true|false|null)(?=\s*(?:$|[,)\]}#]))/;
const mark = /[{}[\],]/;
const json = grammar({
  comment: /\/\/.*/,
  key: new RegExp(`(?:${QUOTED}|\\w+)(?=\\s*:)`),
  string,
  number,
  mark,
});

const GRAMMARS = {
  crawl: grammar({
    comment: /(?<!\S)#.*/,
    key: new RegExp(`(?<=^\\s*(?:- )?|[{,]\\s*)(?:${QUOTED}|[\\w$-]+)(?=:(?:\\s|$))`),
    string: new RegExp(`(?<=^|[\\s{[,])(?:${QUOTED})`),
    word: /\$\{[^}]*\}/,
    number,
    mark,
  }),
  scrapekit: grammar({
    comment: /(?<!\S)#(?:\s.*|$)|(?<=^\s*)#.*/,
    number: /(?<=^\s*)[@:]\S+/,
    key: /(?<=^\s*)\w+/,
    string: /(?<!\S)"(?:\\"|[^"])*"/,
    word: words("include exclude includeToEOF"),
  }),
  zscrape: grammar({
    comment: /\/\/.*/,
    string,
    word: words("async await const else for function if let new of return this var while"),
    key: /\w+(?=:)/,
    number,
  }),
  cspider: grammar({
    comment: /#.*/,
    string,
    word: words("and as class def elif else for from if import in not or return while with"),
    key: /\w+(?=\()/,
    number,
  }),
  datadef: json,
  skrapr: json,
};

export function coloured(line, language) {
  if (!GRAMMARS[language] || line.length > LONGEST_COLOURED) return [line];
  const pieces = [];
  let end = 0;
  for (const found of line.matchAll(GRAMMARS[language])) {
    const className = Object.keys(found.groups).find((kind) => found.groups[kind]);
    pieces.push(line.slice(end, found.index), make("span", { className }, found[0]));
    end = found.index + found[0].length;
  }
  return [...pieces, line.slice(end)];
}
