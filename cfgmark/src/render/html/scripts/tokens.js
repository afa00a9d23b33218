// Tells the kinds of a Rust file's tokens, for their colours.

const TOKEN_KINDS = ["", "comment", "string", "number", "keyword", "type", "macro", "call", "word"];

const KEYWORDS = new Set(
  `as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod move
  mut pub ref return self static struct super trait true type unsafe use where while`.split(/\s+/),
);

const TOKEN = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*)/,
    /(?<string>[bc]?r(?<hashes>#*)"[^]*?"\k<hashes>|[bc]?"[^"\\]*(?:\\[^][^"\\]*)*"|b?'(?:[^'\\]|\\.[^']*)')/,
    /(?<number>\d\w*(?:\.\d\w*)?)/,
    /(?<word>['$]?[\p{XID_Start}_]\p{XID_Continue}*)(?<bang>!(?!=))?/,
  ].map((it) => it.source).join("|"),
  "gu",
);

/** For each unit of the file's text, a position in `TOKEN_KINDS`. */
function tokensOf(file) {
  if (file.tokens) return file.tokens;
  const { text } = file;
  file.tokens = new Uint8Array(text.length);
  TOKEN.lastIndex = 0;
  for (let found; (found = TOKEN.exec(text)); ) {
    if (found[0] === "/*") TOKEN.lastIndex = commentEnd(text, TOKEN.lastIndex);
    file.tokens.fill(TOKEN_KINDS.indexOf(tokenKind(found.groups, text[TOKEN.lastIndex])), found.index, TOKEN.lastIndex);
  }
  return file.tokens;
}

function tokenKind({ comment, string, number, word, bang }, next) {
  if (!word) return comment ? "comment" : string ? "string" : number && "number";
  if (KEYWORDS.has(word) || word[0] === "'") return "keyword";
  if (bang) return "macro";
  return /^(?:[A-Z]|(?:[iuf](?:\d+|size)|bool|char|str)$)/.test(word) ? "type" : next === "(" ? "call" : "word";
}

/** Block comments nest. */
function commentEnd(text, start) {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  for (let depth = 1; depth > 0; ) {
    const found = marks.exec(text);
    if (!found) return text.length;
    depth += found[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}

/** For each unit of the file's text, how many braces are open around it. */
function depthsOf(file) {
  if (file.depths) return file.depths;
  const tokens = tokensOf(file);
  let depth = 0;
  return (file.depths = new Uint16Array(tokens.length).map((_, at) => {
    const brace = !tokens[at] && file.text[at];
    return brace === "{" ? depth++ : brace === "}" ? --depth : depth;
  }));
}
