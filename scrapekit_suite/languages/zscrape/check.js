// Runs in Node.js. It compiles the text of a parser, and never runs it. It writes `{function}`, or
// `{message, offset}` with the offset in characters.
const { Script } = require("vm");
const [text, strict] = JSON.parse(require("fs").readFileSync(0, "utf8"));

const BLANKS = String.raw`(?:\s|//.*(?!.)|/\*(?:(?!\*/)[^])*\*/)*`;
const LAST_SEMICOLON = new RegExp(`;(?=${BLANKS}(?:;${BLANKS})*$)`, "g");
const FUNCTION = new RegExp(`^${BLANKS}(async\\b${BLANKS})?function\\b${BLANKS}(\\*?)[^(]*`);
const PARENTHESES = new RegExp(`^${BLANKS}\\(([^]*)\\)${BLANKS}$`);
const MAX_CANDIDATES = 20;

function errorIn(code) {
  try {
    new Script(`${strict}\n${code}`, { filename: "parser" });
  } catch (error) {
    return error;
  }
}

const isExpression = (code) => !errorIn(`(${code}\n)`) && !errorIn(`[${code}\n]`);

function isFunction(code) {
  const head = FUNCTION.exec(code);
  // Whatever follows a function, such as a call, could not follow a method.
  if (head) return !head[2] && !errorIn(`({${head[1] ? "async " : ""}m${code.slice(head[0].length)}\n})`);
  const inner = PARENTHESES.exec(code)?.[1];
  if (inner && isExpression(inner)) return isFunction(inner);
  // An arrow function is a single value, yet it cannot be an operand.
  return code.includes("=>") && !errorIn(`class A { a = ${code}\n}`) && Boolean(errorIn(`0 || ${code}\n`));
}

function located(error, code) {
  const [, line = 2, marks = ""] = /^parser:(\d+)\n.*\n([ \t]*)/.exec(error.stack) ?? [];
  const lines = code.split(/[\n\u2028\u2029]/);
  const isPastTheEnd = line - 3 >= lines.length;
  const before = isPastTheEnd
    ? text.trimEnd()
    : [...lines.slice(0, Math.max(0, line - 3)), (lines[line - 3] ?? "").slice(0, marks.length)].join("\n");
  const message = isPastTheEnd ? "SyntaxError: Unexpected end of input" : String(error);
  return { message, offset: [...before].length };
}

function verdict() {
  const ends = [];
  for (const end of text.matchAll(LAST_SEMICOLON)) {
    if (ends.push(text.slice(0, end.index)) === MAX_CANDIDATES) break;
  }
  const candidates = [...ends, text];
  const code = candidates.find(isExpression);
  if (code !== undefined && isFunction(code)) return { function: code };
  const error = code === undefined && errorIn(`(\n${candidates[0]}\n)`);
  return error ? located(error, candidates[0]) : { message: "this is not a function", offset: 0 };
}

process.stdout.write(JSON.stringify(verdict()));
