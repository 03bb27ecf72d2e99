import type { Node } from "@vscode/tree-sitter-wasm";
import type { Definition } from "./definition.ts";
import type { DefinitionKind, OutlineLanguage } from "./languages.ts";

/** Nodes that add a keyword, a type or a decorator to the one definition inside them. */
const WRAPPER =
  /^(export_statement|ambient_declaration|decorated_definition|template_declaration|expression_statement|(lexical|variable|type|const|var|field|property|constant)_declaration)$/;
const FUNCTION_VALUE = /^(arrow_function|function_expression|generator_function)$/;
const TEST_CALL = /^(describe|context|suite|it|test)(\.\w+)*$/;
const COMMENT_OR_DECORATOR = /comment$|^(decorator|attribute_item)$/;
/** Comments that belong to the file, and work only at its top. */
const DIRECTIVE = /^#(!|.*\b(coding[:=]|frozen_string_literal:))/;
const BLOCK = /^(statement_block|block|compound_statement|do_block)$/;
/** What may follow a definition on its last line. */
const LINE_END = /^[\s;,]*(\/\/|\/\*|#|$)/;

interface OpenDefinition {
  definition: Definition;
  endIndex: number;
}

export function collectDefinitions(root: Node, { kinds }: OutlineLanguage, lines: string[]): Definition[] {
  const definitions: Definition[] = [];
  const open: OpenDefinition[] = [];
  for (const node of root.descendantsOfType([...kinds.keys()])) {
    if (!node) continue;
    while ((open.at(-1)?.endIndex ?? Infinity) <= node.startIndex) open.pop();
    const owner = open.at(-1)?.definition;
    const kind = classifyNode(node, kinds);
    if (kind === "value" && isLocal(node, owner)) continue;
    const name = findNameNode(node);
    if (!name) continue;
    const [own = "", ...qualifiers] = splitQualifiedName(node, name).reverse();
    const owners = [...(owner ? [...owner.owners, owner.name] : []), ...qualifiers.reverse()];
    const line = name.startPosition.row + 1;
    const definition = { name: own, owners, depth: open.length, kind, line, ...measureExtent(node, lines) };
    definitions.push(definition);
    open.push({ definition, endIndex: node.endIndex });
  }
  return definitions;
}

function classifyNode(node: Node, kinds: OutlineLanguage["kinds"]): DefinitionKind {
  const kind = kinds.get(node.type) ?? "value";
  const value = kind === "value" ? (node.childForFieldName("value") ?? node.childForFieldName("right")) : undefined;
  return value && FUNCTION_VALUE.test(value.type) ? "function" : kind;
}

function isLocal(node: Node, owner: Definition | undefined): boolean {
  if (owner && owner.kind !== "container") return true;
  // In JavaScript, an object's `key: value` (a pair) and a plain `a = 1` declare nothing.
  if (node.type === "pair" || node.type === "assignment_expression") return true;
  // Python's `assignment` nodes skip this test, because a class body is a block too and its fields are not locals.
  for (let outer = node.parent; outer && node.type !== "assignment"; outer = outer.parent) {
    // The body of a TypeScript `namespace` (an internal_module) is a block too, but holds no locals.
    if (BLOCK.test(outer.type) && outer.parent?.type !== "internal_module") return true;
  }
  return false;
}

/** Returns nothing for a node that only looks like a definition, such as an ordinary call or a struct's use. */
function findNameNode(node: Node): Node | null | undefined {
  const field = (name: string): Node | null => node.childForFieldName(name);
  if (node.type === "call_expression" || node.type === "call") {
    const callee = field("function") ?? field("method");
    const title = field("arguments")?.firstNamedChild;
    const named = callee?.type === "call_expression" ? callee.childForFieldName("function") : callee;
    const isTest = title?.type.includes("string") && !field("receiver") && TEST_CALL.test(named?.text ?? "");
    return isTest ? title : undefined;
  }
  // Without a body, C's `struct a` and Rust's `mod a;` only refer to a definition that is elsewhere.
  if (/_specifier$|^mod_item$/.test(node.type) && !field("body")) return undefined;
  // PHP's grammar has no field for the name of a constant.
  if (node.type === "const_element") return node.firstNamedChild;
  let name = field("name") ?? field("declarator") ?? field("left") ?? field("key") ?? field("type");
  // C wraps a name in its pointers, parameters and initial value.
  while (name?.type.endsWith("_declarator")) name = name.childForFieldName("declarator") ?? name.lastNamedChild;
  return name && !/pattern|subscript|^attribute$/.test(name.type) ? name : undefined;
}

/** Returns ["Server", "Close"] for Go's `func (s *Server) Close` and for C++'s `Server::Close`. */
function splitQualifiedName(node: Node, name: Node): string[] {
  if (name.type.includes("string")) return [name.text.slice(1, -1)];
  const receiver = node.childForFieldName("receiver")?.descendantsOfType("type_identifier")[0]?.text;
  const parts = name.text.replace(/(?<!operator)<.+>$|^&(mut )?/gs, "").split(/::|\.(?:prototype\.)?/);
  return receiver ? [receiver, ...parts] : parts;
}

function measureExtent(node: Node, lines: string[]): Pick<Definition, "start" | "end" | "sharesLines"> {
  let whole = node;
  while (whole.parent && wraps(whole.parent, whole)) whole = whole.parent;
  const { startPosition: from, endPosition: to } = whole;
  const startsLine = ({ row, column }: Node["startPosition"]): boolean => lines[row]?.slice(0, column).trim() === "";
  let first = from;
  for (
    let above = findPreviousNode(whole);
    above && COMMENT_OR_DECORATOR.test(above.type);
    above = findPreviousNode(above)
  ) {
    if (findLastLine(above) < first.row || !startsLine(above.startPosition) || DIRECTIVE.test(above.text)) break;
    first = above.startPosition;
  }
  const endsLine = to.column === 0 || LINE_END.test(lines[to.row]?.slice(to.column) ?? "");
  return {
    start: first.row + 1,
    end: findLastLine(whole),
    ...(!(startsLine(first) && endsLine) && { sharesLines: true }),
  };
}

function wraps(outer: Node, inner: Node): boolean {
  if (!WRAPPER.test(outer.type) || outer.childForFieldName("declarator")?.type.endsWith("identifier")) return false;
  // Go's `const (…)` is a group even with one member.
  const isGroup = outer.children.some(
    (child) => child?.type === "(" || (child?.type === inner.type && child.id !== inner.id),
  );
  return !isGroup;
}

/** A comment above the first member of a block is, in some grammars, a neighbour of the block. */
function findPreviousNode(node: Node): Node | null | undefined {
  return node.previousSibling ?? (node.parent?.startIndex === node.startIndex ? node.parent.previousSibling : null);
}

/** Some nodes include their final line break, and so end at column 0 of the next line. */
function findLastLine({ endPosition }: Node): number {
  return endPosition.row + (endPosition.column === 0 ? 0 : 1);
}
