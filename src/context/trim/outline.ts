import type { Node } from "@vscode/tree-sitter-wasm";
import { extname } from "node:path";
import { LIMITS } from "../../limits.ts";
import { parserFor } from "./grammar.ts";

export interface Declaration {
  /** An index into the lines. */
  row: number;
  /** How many declarations enclose it. */
  depth: number;
  name: string;
  /** A field or a local value, which is listed only where there is room. */
  isMinor?: boolean;
}

const SCRIPT_NODES = `function_declaration generator_function_declaration class_declaration abstract_class_declaration
  interface_declaration type_alias_declaration enum_declaration internal_module method_definition
  public_field_definition property_signature method_signature variable_declarator call_expression`;

/** By grammar: its file extensions, and the kinds of node that declare something. */
const LANGUAGES = Object.entries({
  typescript: { extensions: "ts mts cts", nodes: SCRIPT_NODES },
  tsx: { extensions: "tsx js jsx mjs cjs", nodes: SCRIPT_NODES },
  python: { extensions: "py pyi", nodes: "function_definition class_definition" },
  go: {
    extensions: "go",
    nodes: "function_declaration method_declaration type_spec const_spec var_spec field_declaration method_elem",
  },
  rust: {
    extensions: "rs",
    nodes: `function_item function_signature_item struct_item enum_item union_item trait_item impl_item mod_item
      type_item const_item static_item macro_definition field_declaration enum_variant`,
  },
  java: {
    extensions: "java",
    nodes: `class_declaration interface_declaration enum_declaration record_declaration method_declaration
      constructor_declaration`,
  },
  cpp: {
    extensions: "c h cc cpp cxx hh hpp hxx",
    nodes: `function_declarator class_specifier struct_specifier enum_specifier union_specifier namespace_definition
      type_definition preproc_function_def`,
  },
}).map(([grammar, { extensions, nodes }]) => ({
  grammar,
  extensions: extensions.split(" "),
  nodes: nodes.split(/\s+/),
}));

const MARKDOWN = ["md", "markdown", "mdx"];
const VALUE =
  /^(variable_declarator|public_field_definition|property_signature|(const|var)_spec|field_declaration|enum_variant)$/;
const FUNCTION_VALUE = /^(arrow_function|function_expression)$/;
const TEST_CALL = /^(describe|it|test)$/;

/** Empty for a language that has no grammar here. */
export async function outlineOf(path: string, lines: string[], assets: string): Promise<Declaration[]> {
  const extension = extname(path).slice(1).toLowerCase();
  if (MARKDOWN.includes(extension)) return headingsIn(lines);
  const language = LANGUAGES.find(({ extensions }) => extensions.includes(extension));
  const text = lines.join("\n");
  if (!language || text.length > LIMITS.outlinedChars) return [];
  const parser = await parserFor(assets, language.grammar);
  const deadline = performance.now() + LIMITS.outlineMs;
  const tree = parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
  try {
    return tree ? declarationsIn(tree.rootNode.descendantsOfType(language.nodes)) : [];
  } finally {
    tree?.delete();
    parser.reset();
  }
}

function declarationsIn(nodes: (Node | null)[]): Declaration[] {
  const declarations: Declaration[] = [];
  const enclosingEnds: number[] = [];
  for (const node of nodes) {
    if (!node) continue;
    while ((enclosingEnds.at(-1) ?? Infinity) <= node.startIndex) enclosingEnds.pop();
    const depth = enclosingEnds.length;
    const isMinor =
      depth > 0 && VALUE.test(node.type) && !FUNCTION_VALUE.test(node.childForFieldName("value")?.type ?? "");
    const name = isMinor && depth > 1 ? null : nameOf(node);
    if (name && name.startPosition.row !== declarations.at(-1)?.row) {
      declarations.push({ row: name.startPosition.row, depth, name: name.text, isMinor });
    }
    enclosingEnds.push(node.endIndex);
  }
  return declarations;
}

/** Nothing for what only looks like a declaration: an ordinary call, the mention of a struct. */
function nameOf(node: Node): Node | null | undefined {
  const field = (name: string): Node | null => node.childForFieldName(name);
  if (node.type === "call_expression") {
    const callee = field("function");
    return callee?.type === "identifier" && TEST_CALL.test(callee.text) ? field("arguments")?.firstNamedChild : null;
  }

  if (node.type.endsWith("_specifier") && !field("body")) return null;
  return field("name") ?? field("declarator") ?? field("type");
}

function headingsIn(lines: string[]): Declaration[] {
  let fence: string | undefined;
  return lines.flatMap((line, row) => {
    const mark = /^ {0,3}(```|~~~)/.exec(line)?.[1];
    if (mark && (fence ?? mark) === mark) fence = fence ? undefined : mark;
    const level = fence ? 0 : (/^#{1,6}(?= )/.exec(line)?.[0].length ?? 0);
    return level > 0 ? [{ row, depth: level - 1, name: line.slice(level + 1) }] : [];
  });
}
