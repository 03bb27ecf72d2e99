/** The control tokens of each family of models, and the tags of `<function=NAME>` that mean the same. */
const SPELLINGS: [pattern: RegExp, replacement: string][] = [
  // DeepSeek V3.2 and later
  [/<(\/?)[|｜]{1,2}DSML[|｜]{1,2} ?/g, "<$1"],
  // Earlier DeepSeek
  [
    /<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>([\w.-]{1,64})\s{0,8}```json|([\w.-]{1,64})<｜tool▁sep｜>)/g,
    "<function=$1$2>",
  ],
  [/(?:```)?<｜tool▁call▁end｜>/g, "</function>"],
  // Kimi
  [
    /<\|tool_call_begin\|>\s{0,8}(?:functions\.)?([\w.-]{1,64}):\d{1,6}\s{0,8}<\|tool_call_argument_begin\|>/g,
    "<function=$1>",
  ],
  [/<\|tool_call_end\|>/g, "</function>"],
  [/<｜tool▁calls▁(?:begin|end)｜>|<\|tool_calls_section_(?:begin|end)\|>|<\/?(?:minimax|seed):tool_call>/g, ""],
  // GLM
  [/<tool_call>\s{0,8}([\w.-]{1,64})\s{0,8}(?=<arg_key>)/g, "<tool_call><function=$1>"],
  [/<arg_key>([\w.-]{1,64})<\/arg_key>\s{0,8}<arg_value>/g, "<parameter=$1>"],
  [/<\/arg_value>/g, "</parameter>"],
  // Mistral
  [/(?<=\})\[TOOL_CALLS\]([\w.-]{1,64})\[ARGS\]/g, "</function><function=$1>"],
  [/\[TOOL_CALLS\]([\w.-]{1,64})\[ARGS\]/g, "<function=$1>"],
  // Gemma
  [/<\|tool_call>call:([\w.-]{1,64})(?=\{)/g, "<function=$1>"],
  [/<tool_call\|>/g, "</function>"],
  // gpt-oss
  [
    /(?:<\|start\|>assistant)?<\|channel\|>\w{1,16} to=functions\.([\w.-]{1,64})[^{]{0,60}<\|message\|>/g,
    "<function=$1>",
  ],
  [/<\|call\|>/g, "</function>"],
];

/** Rewrites the calls that a server failed to parse into one spelling. */
export function inCommonTags(text: string): string {
  return SPELLINGS.reduce((rest, [pattern, replacement]) => rest.replace(pattern, replacement), text);
}
