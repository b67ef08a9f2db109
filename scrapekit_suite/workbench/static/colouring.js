// Light colouring, a line at a time. Each named group is a `cm-` class in editor.css.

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

// A mode for CodeMirror.
export function modeFor(language) {
  const pattern = GRAMMARS[language];
  const token = (stream) => {
    const isColoured = pattern && stream.string.length <= LONGEST_COLOURED;
    if (isColoured) pattern.lastIndex = stream.pos;
    const found = isColoured && pattern.exec(stream.string);
    if (!found || found.index > stream.pos) {
      stream.pos = found ? found.index : stream.string.length;
      return null;
    }
    stream.pos += found[0].length;
    return Object.keys(found.groups).find((kind) => found.groups[kind]);
  };
  return { token };
}
