// Parses bash and similar shells. Permissions depend on it, so anything not fully understood makes the script
// `unclear`. It is written by hand because folding cannot wait for a grammar to load, and because tree-sitter's grammar
// misreads here-documents and escapes. The tests compare it with what bash really runs.
import { LIMITS } from "../limits.ts";
import {
  emptyCommand,
  type KnownVariables,
  nameSet,
  type ShellScript,
  type SimpleCommand,
  type ShellWord,
} from "./script.ts";

const BLANKS = /(?:[ \t]|\\\n)+/y;
const COMMENT = /#[^\n]*/y;
const SEPARATOR = /&&|\|\||\|&?|;;&?|;&|[;&\n]/y;
const REDIRECT = /(\d*|&)(<<<|<<-?|>>|>\||[<>]&|<>|[<>](?!\())/y;
const BARE = /[^ \t\n'"\\$`;&|<>()]+/y;
const PARAMETER = /\$(?:([A-Za-z_]\w*|[\d?$!#@*-])|\{([A-Za-z_]\w*)\})/y;
/** `${a:-b}` and `$((a + 1))`, where they hold nothing that could run or hide their end. */
const SIMPLE_EXPANSION = /\$\{[#!]?[\w@*](?:[^{}'"`\\$()\n]|\$\w)*\}|\$\(\((?:[\w +*/%<>=!&|?:-]|\$\w)*\)\)/y;
/**
 * `$(cat <<'EOF' … EOF)`, in which models write a commit's message, is plain text. Bash 3 finds its end by counting
 * parentheses, so these must come in simple pairs, and none may follow.
 */
const QUOTED_MESSAGE = /\$\(cat << ?'(\w+)'\n(?:(?!\1)(?:[^()\n]|(?<!\\)\([^()'"`\\#\n]*\))*\n)*\1\n *\)(?=[^)]*$)/y;
const ASSIGNMENT = /^[A-Za-z_]\w*\+?=/;
const KEYWORDS = nameSet("if then elif else fi while until do done esac ! { }");

export function parsePosix(line: string, variables: KnownVariables): ShellScript {
  return new PosixParser(line, variables).parse();
}

interface Heredoc {
  delimiter: string;
  stripsTabs: boolean;
  expands: boolean;
}

/** A word while it is read. `bare` has `_` in place of each quoted piece, so it shows what the shell will expand. */
interface PartialWord {
  text: string;
  glob: string;
  bare: string;
  isComputed: boolean;
  maySplit: boolean;
}

class PosixParser {
  readonly #line: string;
  readonly #variables: KnownVariables;
  readonly #script: ShellScript = { pipelines: [], isPlain: true, texts: [] };
  #at = 0;
  #depth = 0;
  /** These here-documents were announced on the present line, and their bodies follow it. */
  #heredocs: Heredoc[] = [];

  constructor(line: string, variables: KnownVariables) {
    this.#line = line;
    this.#variables = variables;
  }

  parse(): ShellScript {
    this.#readList(false);
    if (this.#heredocs.length > 0) this.#markUnclear(0);
    return this.#script;
  }

  /** Reads commands to the end of the line or, when nested, past the closing parenthesis. */
  #readList(isCaptured: boolean): void {
    const start = this.#at;
    let pipeline: SimpleCommand[] = [];
    for (;;) {
      const command = this.#readCommand(isCaptured);
      if (command && pipeline.push(command) === 1) this.#script.pipelines.push(pipeline);
      if (this.#at >= this.#line.length) return this.#depth > 0 ? this.#markUnclear(start) : undefined;
      if (this.#take(/\)/y)) {
        if (this.#depth > 0) return;
        this.#markUnclear(start);
      }
      const [separator = ""] = this.#take(SEPARATOR) ?? [];
      if (separator === "\n") this.#readHeredocs();
      if (separator === "&") this.#script.isPlain = false;
      if (/^;[;&]/.test(separator)) this.#skipCasePatterns();
      const continues = /^\|&?$/.test(separator) || (separator === "\n" && !command);
      if (!continues) pipeline = [];
    }
  }

  #readNested(isCaptured: boolean): void {
    if (this.#depth >= LIMITS.nesting) {
      this.#markUnclear(this.#at);
      this.#at = this.#line.length;
      return;
    }
    const [start, outer] = [this.#at, this.#heredocs];
    this.#heredocs = [];
    this.#depth++;
    this.#readList(isCaptured);
    this.#depth--;
    // Shells disagree on where a here-document's body starts when a parenthesis lies between.
    if (this.#heredocs.length > 0 || (outer.length > 0 && this.#textSince(start).includes("\n")))
      this.#markUnclear(start);
    this.#heredocs = outer;
  }

  #readCommand(isCaptured: boolean): SimpleCommand | undefined {
    const command = { ...emptyCommand(), isCaptured };
    const { words, assignments, inputs, outputs } = command;
    let redirectsBoth = false;
    for (;;) {
      this.#take(BLANKS);
      this.#take(COMMENT);
      const start = this.#at;
      const redirect = this.#take(REDIRECT);
      if (redirect) {
        redirectsBoth ||= redirect[1] === "&";
        this.#readRedirect(command, redirect);
      } else if (this.#take(/\(/y)) {
        // Empty parentheses after a name define a function, whose body follows as a command.
        if (words.length === 1 && this.#take(/[ \t]*\)/y)) this.#dropAsSyntax(words);
        else {
          if (words.length + assignments.length > 0 || this.#line[this.#at] === "(") this.#markUnclear(start);
          this.#readNested(isCaptured);
        }
      } else {
        const word = this.#readWord();
        if (!word) break;
        // To dash, `a &> f b` is two commands.
        if (redirectsBoth) this.#markUnclear(start);
        this.#addWord(command, word, this.#textSince(start).replaceAll("\\\n", ""));
      }
    }
    if (words.length === 0 && assignments.length > 0) this.#script.isPlain = false;
    return words.length + inputs.length + outputs.length > 0 ? command : undefined;
  }

  #addWord({ words, assignments }: SimpleCommand, word: ShellWord, source: string): void {
    if (words.length > 0) words.push(word);
    else if (ASSIGNMENT.test(source)) {
      assignments.push(word);
      // The commands of a substitution were already recorded, so its text is not.
      if (!/^\w+=\$\([^()]*\)$/.test(source)) this.#script.texts.push(word.text);
    } else if (KEYWORDS.has(source)) this.#script.isPlain = false;
    else if (source === "for" || source === "select") this.#readHeader("do");
    else if (source === "case") {
      this.#readHeader("in");
      this.#skipCasePatterns();
    } else {
      if (source === "function" || source === "[[") this.#script.isPlain = false;
      if (source === "function") this.#markUnclear(this.#at - source.length);
      words.push(word);
    }
  }

  #dropAsSyntax(words: ShellWord[]): void {
    this.#script.isPlain = false;
    words.length = 0;
  }

  /** Reads the words after `for` or `case`, which are values and not a command. */
  #readHeader(last: string): void {
    this.#script.isPlain = false;
    for (;;) {
      this.#take(BLANKS);
      const word = this.#line[this.#at] === "#" ? undefined : this.#readWord();
      if (!word || word.text === last) return;
      this.#script.texts.push(word.text);
    }
  }

  #skipCasePatterns(): void {
    this.#script.isPlain = false;
    if (this.#take(/\s*esac(?![^\s;&|)])/y)) return;
    if (!this.#take(/\s*(?:[\w*?.|/=[\] -]|"[\w .-]*"|'[\w .-]*')+\)/y)) this.#markUnclear(this.#at);
  }

  #readRedirect(command: SimpleCommand, [whole, stream, operator = ""]: RegExpExecArray): void {
    const start = this.#at - whole.length;
    this.#take(BLANKS);
    const targetStart = this.#at;
    // Bash ends the word after `>&-`, whatever follows.
    if (operator.endsWith("&") && this.#take(/-/y)) return;
    const target = this.#line[this.#at] === "#" ? undefined : this.#readWord();
    if (!target) return this.#markUnclear(start);
    command.hasHeredoc ||= operator.startsWith("<<");
    if (operator === "<<<") this.#script.texts.push(target.text);
    else if (operator.startsWith("<<")) {
      const source = this.#textSince(targetStart);
      if (/[$`\n]/.test(source) || target.kind === "computed") this.#markUnclear(start);
      this.#heredocs.push({ delimiter: target.text, stripsTabs: operator === "<<-", expands: !/['"\\]/.test(source) });
    } else if (operator.endsWith("&")) {
      // Bash expands anything but a number a second time.
      if (!/^\d$/.test(target.text)) this.#markUnclear(start);
    } else {
      const isInput = operator === "<";
      if (target.text !== "/dev/null") (isInput ? command.inputs : command.outputs).push(target);
      if (!isInput && stream !== "2") command.isCaptured = true;
    }
  }

  #readHeredocs(): void {
    for (const { delimiter, stripsTabs, expands } of this.#heredocs.splice(0)) {
      const start = this.#at;
      const lines: string[] = [];
      while (this.#at < this.#line.length) {
        const text = this.#take(/([^\n]*)\n?/y)?.[1] ?? "";
        if ((stripsTabs ? text.replace(/^\t+/, "") : text) === delimiter) break;
        // Inside a substitution, bash also ends the body at a line such as `EOF)`.
        if (this.#depth > 0 && text.trimStart().startsWith(delimiter)) this.#markUnclear(start);
        lines.push(text);
      }
      const body = lines.join("\n");
      this.#script.texts.push(body);
      if (expands && /`|\$[([{]|\\$/m.test(body.replace(/\$\{\w+\}/g, ""))) this.#markUnclear(start);
      if (expands && body.includes("$")) this.#script.isPlain = false;
    }
  }

  #readWord(): ShellWord | undefined {
    const start = this.#at;
    const draft: PartialWord = { text: "", glob: "", bare: "", isComputed: false, maySplit: false };
    while (this.#readPiece(draft));
    if (this.#at === start) return undefined;
    const { text, glob, bare, isComputed, maySplit } = draft;
    const hasBraces = bare.includes("{") && /,|\.\./.test(bare);
    const isPattern = /[*?]|(^|[=:])~/.test(bare) || (bare.includes("[") && bare.includes("]"));
    if (!isComputed && !hasBraces) return isPattern ? { text, kind: "pattern", glob } : { text, kind: "literal" };
    this.#script.isPlain = false;
    return { text: this.#textSince(start), kind: "computed", isOneWord: !maySplit && !hasBraces && !isPattern };
  }

  #readPiece(draft: PartialWord): boolean {
    const start = this.#at;
    const [bare] = this.#take(BARE) ?? [];
    if (bare !== undefined) {
      draft.text += bare;
      draft.glob += bare;
      draft.bare += bare;
    } else if (this.#take(/"/y)) this.#readDoubleQuoted(draft);
    else if (this.#take(/[<>]\(/y)) this.#readSubstitution(draft, false);
    else if (!this.#take(/\\\n/y) && !this.#readExpansion(draft, false)) {
      const quoted = this.#take(/'([^']*)'|\\([^])/y);
      if (quoted) addQuoted(draft, quoted[1] ?? quoted[2] ?? "");
      else if (this.#take(/['\\]/y)) this.#markUnclear(start);
    }
    return this.#at > start;
  }

  #readDoubleQuoted(draft: PartialWord): void {
    const start = this.#at - 1;
    addQuoted(draft, "");
    while (!this.#take(/"/y)) {
      const [text] = this.#take(/[^"\\$`]+|\\[^]/y) ?? [];
      if (text !== undefined) addQuoted(draft, text.replace(/^\\(?:\n|([$`"\\]))/, "$1"));
      else if (!this.#readExpansion(draft, true)) return this.#markUnclear(start);
    }
  }

  /** Reads what starts with a dollar sign or a backtick, if anything does here. */
  #readExpansion(draft: PartialWord, isQuoted: boolean): boolean {
    const start = this.#at;
    const parameter = this.#take(PARAMETER);
    const name = parameter?.[1] ?? parameter?.[2] ?? "";
    const value = Object.hasOwn(this.#variables, name) ? this.#variables[name] : undefined;
    // In zsh, a bracket or colon after the name changes the value. A line break may continue the name.
    if (value !== undefined && (isQuoted || !/[\s*?[]/.test(value)) && !/[[:\\]/.test(this.#line[this.#at] ?? "")) {
      addQuoted(draft, value);
    } else if (parameter ?? this.#take(SIMPLE_EXPANSION)) {
      draft.isComputed = true;
      draft.maySplit ||= !isQuoted || /[@!]/.test(this.#textSince(start));
    } else if (isQuoted && this.#take(QUOTED_MESSAGE)) {
      addQuoted(draft, this.#textSince(start).split("\n").slice(1, -2).join("\n"));
    } else if (this.#take(/\$\((?!\()/y)) this.#readSubstitution(draft, isQuoted);
    else if (this.#take(/`[^`\\]*`/y)) this.#readBackticks(draft, this.#textSince(start).slice(1, -1), isQuoted);
    else if (!isQuoted && this.#take(/\$'(?:[^'\\]|\\[^'])*'/y)) {
      const text = this.#textSince(start).slice(2, -1).replaceAll("\\n", "\n");
      if (text.includes("\\")) draft.isComputed = true;
      else addQuoted(draft, text);
    } else if (this.#take(isQuoted ? /\$(?=["\s|/).,])/y : /\$(?=[\s|/).,;]|$)/y)) addQuoted(draft, "$");
    else if (this.#take(/[$`]/y)) {
      Object.assign(draft, { isComputed: true, maySplit: true });
      this.#markUnclear(start);
    }
    return this.#at > start;
  }

  #readSubstitution(draft: PartialWord, isQuoted: boolean): void {
    draft.isComputed = true;
    draft.maySplit ||= !isQuoted;
    this.#readNested(true);
  }

  #readBackticks(draft: PartialWord, inner: string, isQuoted: boolean): void {
    draft.isComputed = true;
    draft.maySplit ||= !isQuoted;
    const { pipelines, texts, unclear } = parsePosix(inner, {});
    for (const command of pipelines.flat()) command.isCaptured = true;
    this.#script.pipelines.push(...pipelines);
    this.#script.texts.push(...texts);
    this.#script.unclear ??= unclear;
  }

  #take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#line) ?? undefined;
    if (match) this.#at = pattern.lastIndex;
    return match;
  }

  #textSince(start: number): string {
    return this.#line.slice(start, this.#at);
  }

  /** Marks the script as unclear. Parsing goes on, since a rough result still helps to choose how output is trimmed. */
  #markUnclear(start: number): void {
    this.#script.isPlain = false;
    this.#script.unclear ??= this.#line.slice(start).trim().split("\n", 1)[0] || this.#line;
  }
}

function addQuoted(draft: PartialWord, text: string): void {
  draft.text += text;
  draft.glob += text.replace(/[\\*?[\]~]/g, "\\$&");
  draft.bare += "_";
}
