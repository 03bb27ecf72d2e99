// All that code outside this folder may use of it. Start reading at pipeline.ts.
export { cutMarker, markersIn } from "./marker.ts";
export { Pipeline } from "./pipeline.ts";
export { type Policy, policyFor, type PolicyOverrides, type Preset, PRESETS } from "./policy.ts";
export { ratesOf } from "./cache/rates.ts";
export { type Summariser, SUMMARY_INSTRUCTION } from "./fold/summary.ts";
export { LEAST_CREDIBLE_SHARE } from "./tokens/calibration.ts";
export { type Shaper } from "./trim/arrival.ts";
export { commandKind, kindsIn } from "./trim/command-kind.ts";
export { parserFor } from "./trim/grammar.ts";
export { countBreaks, firstNumber, sliceWhole, span } from "./trim/lines.ts";
export { toRegExp } from "./trim/match.ts";
export { localShaper, workerShaper } from "./trim/threads.ts";
export { type Block, type BlockState, hasContent } from "./view/block.ts";
export { type History, isMessage } from "./view/history.ts";
export { type Message, type Request } from "./view/request.ts";
export { tokensOf, View } from "./view/view.ts";
export { type Preview, previewOf } from "./preview.ts";
