const ENGLISH = "y|yes|yeah|yep|yup|ok|okay|sure|allow|accept|approved?|proceed|continue|go|go ahead|go on|do it|lgtm";
const CHINESE = "(?:好|好的|是|是的|对|行|可以|嗯|同意|允许|接受|确认|确定|批准|继续|没问题)[啊呀吧]?";
const YES = new RegExp(`^(?:${ENGLISH}|yes,? please|${CHINESE}|👍)[.!。]*$`, "iu");

/** Whether the text says yes and nothing else. "Yes, but…" and "ok?" do not. */
export function isBareYes(text: string): boolean {
  return YES.test(text.normalize("NFKC").trim());
}
